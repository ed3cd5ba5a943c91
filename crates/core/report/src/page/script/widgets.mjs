// The small parts that several views are made of.

import { link } from "./address.mjs";
import { fileNamed } from "./data.mjs";
import { element, withAttributes } from "./dom.mjs";
import { baseName, figure, share } from "./format.mjs";

/** @import { Child, Ratio, State } from "./types.mjs" */
/** @typedef {{heading: Child, classes: string}} Column */

/** Each is the outline of an icon, on a grid of 16 by 16. */
const ICONS = {
  left: "M2.5 3h11v10h-11zM6.5 3v10",
  right: "M2.5 3h11v10h-11zM9.5 3v10",
  up: "M4 10l4-4 4 4",
  down: "M4 6l4 4 4-4",
  back: "M10 4L6 8l4 4",
  forward: "M6 4l4 4-4 4",
  first: "M7.5 4l-4 4 4 4M12.5 4l-4 4 4 4",
  last: "M3.5 4l4 4-4 4M8.5 4l4 4-4 4",
  theme: "M8 2.5a5.5 5.5 0 100 11 5.5 5.5 0 000-11v11M9.5 3v10M11 3.5v9M12.3 5v6",
  keys: "M1.5 4h13v8h-13zM5 9.5h6M4.5 6.7h.01M6.8 6.7h.01M9.2 6.7h.01M11.5 6.7h.01",
  passed: "M3.5 8.5l3 3 6-7",
  failed: "M4.5 4.5l7 7M11.5 4.5l-7 7",
  unknown: "M5 8h6",
};

/** @type {(name: keyof typeof ICONS) => Element} */
export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const drawing = document.createElementNS(namespace, "svg");
  drawing.append(withAttributes(document.createElementNS(namespace, "path"), { d: ICONS[name] }));
  return withAttributes(drawing, { class: `icon ${name}`, viewBox: "0 0 16 16", "aria-hidden": true });
}

/** @type {(fraction: number, classes: string) => HTMLElement} */
export const meter = (fraction, classes) =>
  withAttributes(element("span", `meter ${classes}`), { "--filled": fraction });

/** @type {(ratio: Ratio | null) => string} */
export const coverageShare = (ratio) => share(ratio?.covered ?? 0, ratio?.total ?? 0);

/** @type {(ratio: Ratio | null) => HTMLElement} */
export function coverageMeter(ratio) {
  const fraction = ratio?.total ? ratio.covered / ratio.total : 0;
  return meter(fraction, fraction >= 0.9 ? "good" : fraction >= 0.7 ? "fair" : "poor");
}

/** One figure of coverage, with what it is a share of. @type {(name: string, ratio: Ratio | null) => HTMLElement} */
export function coverageTile(name, ratio) {
  const fraction = ratio ? `${ratio.covered}/${ratio.total} ${name}` : `${name} not known`;
  const unplaced = ratio?.unplaced ? `, ${figure(ratio.unplaced)} unplaced` : "";
  const unobserved = ratio?.unobserved ? `, ${figure(ratio.unobserved)} not observed` : "";
  const label = element("span", "faint", fraction, unplaced, unobserved);
  return element("div", "tile", element("b", "", coverageShare(ratio)), label, coverageMeter(ratio));
}

/** The way to a line, if the page has its file. @type {(place: {file: string | null, line: number | null}) => Child} */
export function placeLink({ file, line }) {
  if (file === null) return null;
  const text = line === null ? baseName(file) : `${baseName(file)}:${line}`;
  const state = { file, line: String(line ?? "") };
  return withAttributes(fileNamed(file) ? link(state, "place", text) : element("span", "faint", text), { title: file });
}

/** @type {(classes: string, title: Child, ...children: Child[]) => HTMLElement} */
export const card = (classes, title, ...children) =>
  element("section", `card ${classes}`, element("h3", "", title), ...children);

/** @type {(...children: Child[]) => HTMLElement} */
export const notice = (...children) => element("p", "notice", ...children);

/** @type {(text: string) => HTMLElement} */
export const nothing = (text) => element("p", "nothing", text);

/** @type {(heading: Child, classes?: string) => Column} */
export const column = (heading, classes = "") => ({ heading, classes });

/**
 * A column whose class is `number` is aligned to the right, and one that is `wide` is left out on a phone.
 * @type {(columns: Column[], rows: Child[][]) => HTMLElement}
 */
export function table(columns, rows) {
  const headings = columns.map(({ heading, classes }) => element("th", classes, heading));
  /** @type {(cells: Child[]) => HTMLElement} */
  const row = (cells) =>
    element(
      "tr",
      "",
      cells.map((cell, index) => element("td", columns[index].classes, cell)),
    );
  const head = element("thead", "", element("tr", "", headings));
  return element("div", "scrolls", element("table", "", head, element("tbody", "", rows.map(row))));
}

/**
 * Links of which one is chosen.
 * @type {(choices: [label: string, state: State, isChosen: boolean][]) => HTMLElement}
 */
export function choiceOf(choices) {
  const links = choices.map(([label, state, isChosen]) =>
    withAttributes(link(state, "", label), { "aria-current": isChosen, "data-key": label }),
  );
  return element("nav", "switch", links);
}
