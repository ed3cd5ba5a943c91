// The coverage view: the figures of each file, and the tests that the suite lacks.

import { link } from "./address.mjs";
import { trimmedCode } from "./code.mjs";
import { fileNamed, listedFiles } from "./data.mjs";
import { element } from "./dom.mjs";
import { figure } from "./format.mjs";
import { costOfFile, coverageGaps } from "./hits.mjs";
import { card, column, coverageMeter, coverageShare, coverageTile, nothing, placeLink, table } from "./widgets.mjs";

/** @import { Column } from "./widgets.mjs" */
/** @import { Child, Figures, Ratio, Untested, View } from "./types.mjs" */

/** @type {(ratio: Ratio | null) => Child} */
function ratioCell(ratio) {
  if (!ratio) return element("span", "faint", "not known");
  const fraction = element("small", "", `${ratio.covered}/${ratio.total}`);
  return [fraction, element("span", "percent", coverageShare(ratio)), coverageMeter(ratio)];
}

/** @type {(untested: Untested) => Child} */
function untestedCode({ file, line, text }) {
  const known = fileNamed(file);
  return known?.text ? trimmedCode(known, line) : element("code", "snippet", text);
}

/** @type {(classes: string, title: string, columns: Column[], rows: Child[][]) => HTMLElement} */
function lackCard(classes, title, columns, rows) {
  const heading = [title, element("span", "count", figure(rows.length))];
  return card(classes, heading, rows.length > 0 && table(columns, rows));
}

/** @type {(run: Figures) => HTMLElement} */
function filesCard({ unit }) {
  const rows = listedFiles.flatMap((file) => {
    if (!file.summary) return [];
    const { lines, branches, functions } = file.summary;
    const name = link({ file: file.name }, "place", file.name);
    return [[name, ...[lines, branches, functions].map(ratioCell), figure(costOfFile(file))]];
  });
  const ratios = ["lines", "branches", "functions"].map((name) => column(name, "number gauge"));
  const contents = rows.length
    ? table([column("file"), ...ratios, column(unit, "number")], rows)
    : nothing("No code that ran has source.");
  return card("by-file", "Files", contents);
}

/** @type {(run: Figures) => HTMLElement} */
function throwsCard({ unfired_throws }) {
  const rows = unfired_throws.map((it) => {
    const code =
      it.exit_code !== null && String(it.exit_code) !== it.error && element("span", "faint", ` (${it.exit_code})`);
    return [
      placeLink(it),
      element("code", "", it.error, code),
      it.held === null ? "" : figure(it.held),
      untestedCode(it),
    ];
  });
  const columns = [
    column("line", "tight"),
    column("error", "tight"),
    column("held", "number"),
    column("source", "fills wide"),
  ];
  return lackCard("unfired", "Throws that never fired", columns, rows);
}

/** @type {(run: Figures) => HTMLElement} */
function branchesCard({ untaken_branches }) {
  const rows = untaken_branches.map((it) => {
    const arms = it.arms.map((arm) => element("span", "chip poor", arm));
    return [placeLink(it), arms, figure(it.others), untestedCode(it)];
  });
  const columns = [
    column("line", "tight"),
    column("never taken", "chips"),
    column("others", "number"),
    column("source", "fills wide"),
  ];
  return lackCard("untaken", "Branches never taken", columns, rows);
}

/** The functions that never ran. @type {() => {name: string, file: string, line: number}[]} */
export const idleFunctions = () =>
  listedFiles.flatMap(({ name: file, functions }) =>
    functions.filter(({ hits }) => !hits).map(({ name, line }) => ({ name, file, line })),
  );

/** @type {(run: Figures) => View} */
export function coverageView(run) {
  const tiles = Object.entries(run.summary).map(([name, ratio]) => coverageTile(name, ratio));
  const [first] = coverageGaps();
  const start =
    first && link({ file: first.file.name, line: String(first.line) }, "button", "Go to the first missed line");
  const idle = idleFunctions().map((it) => [placeLink(it), element("code", "", it.name)]);
  const contents = [
    element("div", "sheet-head", element("h2", "", "Coverage"), start),
    element("div", "tiles", tiles),
    filesCard(run),
    throwsCard(run),
    branchesCard(run),
    lackCard("idle", "Functions that never ran", [column("line", "tight"), column("function", "fills")], idle),
  ];
  return { element: element("section", "sheet", contents), show() {} };
}
