// Source as coloured lines, whose tokens know their columns.

import { language } from "./data.mjs";
import { element, reveal, targetOf, withAttributes } from "./dom.mjs";
import { visible } from "./format.mjs";

/** @import { Child, SourceFile, Span } from "./types.mjs" */
/** @typedef {[text: string, kind: string, column: number]} Token */

/** The browser lays out a block of so many lines only when it is near the screen. */
const BLOCK_LINES = 64;

/** @type {(comment: string) => RegExp} */
const tokensWith = (comment) =>
  new RegExp(
    [
      `(?<comment>${comment})`,
      String.raw`(?<string>"""[^]*?"""|"(?:\\.|[^"\\\n])*")`,
      String.raw`(?<number>\d\w*)`,
      String.raw`(?<word>@?[\p{L}_$][\p{L}\p{N}_$]*)`,
      String.raw`\s+|[^]`,
    ].join("|"),
    "gmu",
  );
const SYNTAX = {
  func: tokensWith(String.raw`;;.*|\{-[^]*?-\}`),
  listing: tokensWith(String.raw`//.*|^[0-9A-F]{8}:\d+`),
  other: tokensWith(String.raw`//.*|/\*[^]*?\*/`),
};
const KEYWORDS = new Set(
  `as asm assert async await break case catch class const continue contract default do else elseif enum false finally
  for foreach fun get global if ifnot import impure in inline is lazy match mutate namespace new null out override
  private public readonly ref repeat return self static struct switch this throw true try type until using val var
  void while`.split(/\s+/),
);

/** One run may have contracts in both languages. @type {(file: SourceFile) => RegExp} */
function syntaxOf({ path, listing }) {
  if (listing) return SYNTAX.listing;
  const isFunc = /\.(fc|func)$/.test(path) || (language === "func" && !path.endsWith(".tolk"));
  return isFunc ? SYNTAX.func : SYNTAX.other;
}

/** @type {Map<SourceFile, Token[][]>} */
const tokenized = new Map();

/** The tokens of each line. @type {(file: SourceFile) => Token[][]} */
function tokensOf(file) {
  const known = tokenized.get(file);
  if (known) return known;
  const text = file.text ?? "";
  /** @type {Token[][]} */
  const lines = [[]];
  let column = 1;
  for (const { 0: token, groups = {}, index } of text.matchAll(syntaxOf(file))) {
    let kind = Object.keys(groups).find((name) => groups[name]) ?? "";
    if (KEYWORDS.has(token) || token.startsWith("@")) kind = "keyword";
    else if (kind === "word") kind = /^\p{Lu}/u.test(token) ? "type" : text[index + token.length] === "(" ? "call" : "";
    token.split(/\r?\n/).forEach((part, later) => {
      if (later) {
        lines.push([]);
        column = 1;
      }
      if (part) lines[lines.length - 1].push([part, kind, column]);
      column += [...part].length;
    });
  }
  if (text.endsWith("\n")) lines.pop();
  tokenized.set(file, lines);
  return lines;
}

/** @type {(file: SourceFile) => number} */
export const lineCount = (file) => tokensOf(file).length;

/** @type {(file: SourceFile, line: number) => HTMLElement} */
export function lineCode(file, line) {
  const spans = (tokensOf(file)[line - 1] ?? []).map(([text, kind, column]) =>
    withAttributes(element("span", kind && `token-${kind}`, visible(text)), { "data-column": column }),
  );
  return element("code", "", spans);
}

/** The same without its indentation, for a table. @type {(file: SourceFile, line: number) => HTMLElement} */
export function trimmedCode(file, line) {
  const code = lineCode(file, line);
  if (!code.firstChild?.textContent?.trim()) code.firstChild?.remove();
  code.className = "snippet";
  return code;
}

/**
 * A line after its gutter, which stays when the source is scrolled sideways.
 * @type {(file: SourceFile, line: number, ...cells: Child[]) => HTMLElement}
 */
export function codeLine(file, line, ...cells) {
  const gutter = element("span", "gutter", element("span", "n", String(line)), ...cells);
  return withAttributes(element("div", "line", gutter, lineCode(file, line)), { "data-line": line });
}

/** @type {(lines: HTMLElement[]) => HTMLElement} */
export function codeBlocks(lines) {
  const blocks = [];
  for (let start = 0; start < lines.length; start += BLOCK_LINES) {
    const own = lines.slice(start, start + BLOCK_LINES);
    blocks.push(withAttributes(element("div", "code-block", own), { "--lines": own.length }));
  }
  return element("div", "lines", blocks);
}

/** A pane for lines, which is one stop for Tab however many it has. @type {(label: string) => HTMLElement} */
export const codePane = (label) =>
  withAttributes(element("section", "source"), { tabindex: 0, "aria-label": label, "data-takes-arrows": "" });

/** The tokens of a span, on its first line. @type {(line: Element | undefined, span: Span) => Element[]} */
export function tokensIn(line, [, first, start, last, end]) {
  return [...(line?.querySelectorAll("[data-column]") ?? [])].filter((token) => {
    const column = Number(token.getAttribute("data-column"));
    return column >= start && (last > first || column < end);
  });
}

/**
 * Scrolls to a line, and sideways to a token of it.
 * @type {(pane: HTMLElement, line?: Element, token?: Element) => void}
 */
export function revealCode(pane, line, token) {
  if (!line) return;
  reveal(pane, [line], 2 * line.clientHeight);
  if (!token) return;
  const left = pane.getBoundingClientRect().left + (line.querySelector(".gutter")?.clientWidth ?? 0);
  const room = pane.getBoundingClientRect().left + pane.clientWidth - left;
  const start = token.getBoundingClientRect().left - left + pane.scrollLeft;
  pane.scrollLeft = start < 0.7 * room ? 0 : start - 0.2 * room;
}

/** The line that was clicked, unless the click only ends a selection of text. @type {(event: Event) => number} */
export function clickedLine(event) {
  return document.getSelection()?.isCollapsed === false ? 0 : Number(targetOf(event, ".line")?.dataset.line ?? 0);
}
