// The instructions of one line, or of whole programs, under the functions that they are of.

import { files, programs, run } from "./data.mjs";
import { element, withAttributes } from "./dom.mjs";
import { figure } from "./format.mjs";
import { placeLink } from "./widgets.mjs";

/** @import { Child, Inlined, Program, Row, Span } from "./types.mjs" */
/**
 * @typedef {object} Listing
 * @property {HTMLElement[]} blocks
 * @property {Map<Element, Span[]>} spansOfRow Innermost first.
 * @property {Map<string, HTMLElement[]>} rowsOfSpan
 */

/** Deeper blocks are not indented further. */
const DEEPEST_INDENT = 8;

/** @type {(calls: Inlined[]) => Span[]} */
const spansOfCalls = (calls) => calls.flatMap(([, span]) => (span ? [span] : []));

/** The spans of a file that have instructions, by their first line. @type {(file: number) => Map<number, Span[]>} */
export function spansByLine(file) {
  /** @type {Map<number, Span[]>} */
  const lines = new Map();
  for (const span of programs.flatMap((program) => program.places.flatMap(spansOfCalls))) {
    if (span[0] === file && !lines.get(span[1])?.push(span)) lines.set(span[1], [span]);
  }
  return lines;
}

/** The programs that have instructions of a file. @type {(file: number) => Program[]} */
export const programsWith = (file) =>
  programs.filter(({ places }) => !run || places.some((calls) => calls.some(([, span]) => span?.[0] === file)));

/**
 * What the instructions cost that a profile books on a line: those that no inlined function of the user's takes.
 * @type {(file: number, line: number) => number}
 */
export function costOfInstructions(file, line) {
  let sum = 0;
  for (const { places, rows } of programs) {
    const owners = places.map((calls) => spansOfCalls(calls).find(([it]) => files[it].listed || !files[it].library));
    for (const [place, , , , cost] of rows) if (owners[place]?.[0] === file && owners[place][1] === line) sum += cost;
  }
  return sum;
}

/** Names the function, and for an inlined copy the call. @type {(program: Program, calls: Inlined[]) => HTMLElement} */
function blockHeading(program, calls) {
  const names = calls.map(([name]) => name).reverse();
  const owner = programs.length > 1 && element("span", "faint", `${program.name} › `);
  const [own, call] = [calls[0]?.[1], calls[1]?.[1]];
  /** @type {Child[]} */
  const where = [own && placeLink({ file: files[own[0]].name, line: null })];
  if (call) where.push(own && ", ", "inlined at ", placeLink({ file: files[call[0]].name, line: call[1] }));
  const heading = element(
    "h4",
    "",
    element("b", "", owner, names.join(" › ") || "no source"),
    element("small", "", ...where),
  );
  // There may be thousands, and the source has the same lines for the keyboard.
  heading.querySelectorAll("a").forEach((it) => (it.tabIndex = -1));
  return heading;
}

/** @type {(variables: string[] | null) => HTMLElement} */
function variablesCell(variables) {
  if (!variables) return element("span", "variables unknown", "not known");
  if (!variables.length) return element("span", "variables none", "none");
  return element("span", "variables", variables.join("  "));
}

/** @type {(row: Row, isIndented: boolean) => HTMLElement} */
function instructionRow([, depth, text, steps, cost, variables], isIndented) {
  const indent = isIndented ? Math.min(Math.max(depth - 1, 0), DEEPEST_INDENT) : 0;
  const code = withAttributes(element("code", "", text), { title: text, "--indent": indent });
  if (!run) return element("div", "row", code, variablesCell(variables));
  const figures = [element("span", "", `${figure(steps)}×`), element("span", "", figure(cost))];
  return element("div", steps ? "row" : "row idle", code, figures);
}

/**
 * @param {Program[]} shown
 * @param {[file: number, line: number]} [only] The line whose instructions are wanted, if not all are.
 * @returns {Listing}
 */
export function listingOf(shown, only) {
  /** @type {Listing} */
  const listing = { blocks: [], spansOfRow: new Map(), rowsOfSpan: new Map() };
  for (const program of shown) {
    const places = program.places.map((calls) => {
      const spans = spansOfCalls(calls);
      const isWanted = !only || spans.some(([file, line]) => file === only[0] && line === only[1]);
      return { calls, spans, isWanted, copy: `${calls[0]?.[0]} ${calls.slice(1)}` };
    });
    let latestCopy = null;
    for (const row of program.rows) {
      const { calls, spans, isWanted, copy } = places[row[0]];
      if (!isWanted) continue;
      if (copy !== latestCopy) listing.blocks.push(element("div", "block", blockHeading(program, calls)));
      latestCopy = copy;
      const made = instructionRow(row, !only);
      listing.blocks[listing.blocks.length - 1].append(made);
      listing.spansOfRow.set(made, spans);
      for (const key of spans.map(String)) {
        if (!listing.rowsOfSpan.get(key)?.push(made)) listing.rowsOfSpan.set(key, [made]);
      }
    }
  }
  return listing;
}

/** The headings of the rows' columns. @type {() => HTMLElement} */
export function listingHead() {
  const columns = run
    ? [element("span", "", "runs"), element("span", "", run.unit === "gas" ? "gas" : "cost")]
    : [element("span", "variables", "variables before it")];
  return element("div", "listing-head", element("code", "", "instruction"), columns);
}
