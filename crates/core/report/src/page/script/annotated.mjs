// The files as the source view has them: the list of them, and one with its hits and costs beside its lines.

import { link } from "./address.mjs";
import { codeBlocks, codeLine, lineCount } from "./code.mjs";
import { files, listedFiles, run } from "./data.mjs";
import { element, withAttributes } from "./dom.mjs";
import { baseName, costText, figure } from "./format.mjs";
import { costOfFile, dearestLine, factsByLine, hitsText } from "./hits.mjs";
import { spansByLine } from "./listing.mjs";
import { coverageMeter, coverageShare } from "./widgets.mjs";

/** @import { LineFacts } from "./hits.mjs" */
/** @import { SourceFile, Span } from "./types.mjs" */
/**
 * @typedef {object} Annotated
 * @property {SourceFile} file
 * @property {HTMLElement} element
 * @property {HTMLElement[]} lines
 * @property {Map<number, LineFacts>} facts
 * @property {Map<number, Span[]>} spans Those that have instructions, by their first line.
 */

/** @type {(facts: LineFacts | undefined) => HTMLElement[]} */
function gutterCells(facts) {
  const { own = 0, total = 0, decisions = [] } = facts ?? {};
  const arms = decisions.flatMap((decision) => decision.arms);
  return [
    withAttributes(element("span", "self", own > 0 && figure(own)), { "--heat": Math.sqrt(own / dearestLine) }),
    element("span", "total", total > own && figure(total)),
    element("span", "arms", arms.length > 0 && `${arms.filter(([, hits]) => hits).length}/${arms.length}`),
    element("span", "hits", facts && hitsText(facts)),
  ];
}

/** What a file's figures lack. @type {(file: SourceFile) => string[]} */
export function fileRemarks({ summary, unplaced, unobserved, text }) {
  const remarks = unplaced ? [`Unplaced, and in no figure: ${unplaced}.`] : [];
  if (unobserved) {
    const why = "A get method may have run that, and Acton saves no calls of those.";
    remarks.push(`Not observed, and in no figure: ${unobserved}. ${why}`);
  }
  if (summary && !summary.lines) remarks.push("The map of this file has no lines or branches.");
  else if (summary && !summary.branches) remarks.push("The map of this file has no branches.");
  if (text === null) remarks.push("The map does not hold the text of this file.");
  return remarks;
}

/** @type {(file: SourceFile) => Annotated} */
export function annotate(file) {
  const [facts, spans] = [factsByLine(file), spansByLine(files.indexOf(file))];
  // Without its text, a file still has its lines.
  const count = [...spans.keys(), ...facts.keys()].reduce((a, b) => Math.max(a, b), lineCount(file));
  const lines = Array.from({ length: count }, (_, index) => {
    const own = facts.get(index + 1);
    const line = codeLine(file, index + 1, run && gutterCells(own));
    if (own?.status) line.classList.add(own.status);
    if (own || spans.has(index + 1)) line.classList.add("has-code");
    return line;
  });

  const made = codeBlocks(lines);
  if (run) {
    const headings = { n: "", self: run.unit === "gas" ? "gas" : "cost", total: "total", arms: "arms", hits: "hits" };
    const cells = Object.entries(headings).map(([name, text]) => element("span", name, text));
    made.prepend(element("div", "line head", element("span", "gutter", cells)));
  }
  /** @type {(text: (facts: LineFacts) => string, least: number) => number} */
  const widest = (text, least) => [...facts.values()].reduce((most, it) => Math.max(most, text(it).length), least);
  withAttributes(made, {
    "--figures": widest((it) => figure(it.total), 5),
    "--hits": widest(hitsText, 4),
    "--digits": String(count).length,
  });
  return { file, element: made, lines, facts, spans };
}

/** @type {(file: SourceFile) => HTMLElement} */
function fileLink(file) {
  const { name, summary } = file;
  const made = link({ file: name }, "file", element("span", "name", baseName(name)));
  if (summary) made.append(element("small", "", coverageShare(summary.lines)), coverageMeter(summary.lines));
  const branches = summary?.branches?.total ? `${summary.branches.covered}/${summary.branches.total} branches` : "";
  if (run) made.append(element("small", "", branches), element("small", "", costText(costOfFile(file))));
  return withAttributes(made, { title: name });
}

/** The links to the listed files, under their folders. @type {() => HTMLElement} */
export function fileList() {
  /** @type {(file: SourceFile) => string} */
  const folderOf = ({ name }) => name.slice(0, Math.max(name.lastIndexOf("/"), 0));
  const folders = [...new Set(listedFiles.map(folderOf))].flatMap((folder) => [
    folder && element("h4", "", folder),
    ...listedFiles.filter((file) => folderOf(file) === folder).map(fileLink),
  ]);
  return withAttributes(element("nav", "files", folders), { "aria-label": "Files" });
}
