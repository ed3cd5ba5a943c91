// The views of cost as tables: by message and by line, and by function.

import { link } from "./address.mjs";
import { trimmedCode } from "./code.mjs";
import { idleFunctions } from "./coverage.mjs";
import { files } from "./data.mjs";
import { element, refill, withAttributes } from "./dom.mjs";
import { executions } from "./executions.mjs";
import { amountText, costText, counted, figure, share } from "./format.mjs";
import { card, choiceOf, column, meter, placeLink, table } from "./widgets.mjs";

/** @import { Child, Figures, MessageCost, State, View } from "./types.mjs" */

/** How many rows a ranking has until all are asked for. */
const FIRST_ROWS = 10;

/** @template Row @param {Row[]} rows @param {string | undefined} wanted What the address says of their table. */
const firstRows = (rows, wanted) => (wanted === "all" ? rows : rows.slice(0, FIRST_ROWS));

/** @type {(shown: number, all: number, state: State) => Child} */
const wayToAll = (shown, all, state) => shown < all && link(state, "more", `Show all ${figure(all)}`);

/** @type {(run: Figures) => string} */
export const costTitle = ({ unit }) => (unit === "gas" ? "Gas" : "Cost");

/** The heading of the views of cost, with the way to the others. @type {(run: Figures, view: string) => HTMLElement} */
export function costHead(run, view) {
  const views = { cost: "Overview", functions: "Functions", "flame graph": "Flame graph" };
  const choice = choiceOf(Object.entries(views).map(([name, label]) => [label, { view: name }, name === view]));
  const sum = element("span", "faint", `${costText(run.total)} in ${counted(run.executions, "execution")}`);
  return element("div", "sheet-head", element("h2", "", costTitle(run), sum), choice);
}

/** @type {(cost: number, run: Figures) => Child} */
const costCell = (cost, { total }) => [
  figure(cost),
  element("small", "percent", share(cost, total)),
  meter(cost / (total || 1), "heat"),
];

/** The greatest cost, as a link to an execution that had it. @type {(row: MessageCost) => Child} */
function dearestOf({ contract, message, max }) {
  const alike = executions.filter((it) => it.message === message && it.cost === max);
  const found = alike.length === 1 ? alike[0] : alike.find((it) => it.contract === contract);
  return found ? link({ view: "execution", execution: String(found.number) }, "place", figure(max)) : figure(max);
}

/** @type {(run: Figures, state: State) => Child} */
function messagesCard(run, state) {
  if (!run.messages.length) return null;
  const rows = firstRows(run.messages, state.messages).map((it) => [
    element("b", "", it.contract),
    it.message,
    figure(it.count),
    it.failed > 0 && figure(it.failed),
    figure(it.min),
    figure(it.mean),
    dearestOf(it),
    it.fees && amountText(it.fees.mean),
    costCell(it.total, run),
  ]);
  const columns = [
    column("contract", "tight"),
    column("message"),
    column("count", "number wide"),
    column("failed", "number wide"),
    column("least", "number wide"),
    column("mean", "number"),
    column("most", "number wide"),
    column("mean fees", "number wide"),
    column(run.unit, "number gauge"),
  ];
  const more = wayToAll(rows.length, run.messages.length, { ...state, messages: "all" });
  return card("by-message", "By message", table(columns, rows), more);
}

/** @type {(run: Figures, state: State) => HTMLElement} */
function linesCard(run, state) {
  const lines = files.flatMap((file) => file.costs.map(([line, own, , total]) => ({ file, line, own, total })));
  const ranked = lines.filter(({ own }) => own > 0).sort((a, b) => b.own - a.own);
  const rows = firstRows(ranked, state.lines).map(({ file, line, own, total }) => [
    placeLink({ file: file.name, line }),
    trimmedCode(file, line),
    figure(total),
    costCell(own, run),
  ]);
  const more = wayToAll(rows.length, ranked.length, { ...state, lines: "all" });
  const columns = [
    column("line", "tight"),
    column("source", "fills"),
    column("with calls", "number wide"),
    column(run.unit, "number gauge"),
  ];
  return card("by-line", "Costliest lines", table(columns, rows), more);
}

/** @type {(run: Figures) => Child} */
function overheadCard(run) {
  const rows = run.overhead.map(({ name, cost }) => [name, costCell(cost, run)]);
  return (
    rows.length > 0 &&
    card("by-overhead", "Overhead", table([column("what no line asked for"), column(run.unit, "number gauge")], rows))
  );
}

/** @type {(run: Figures) => View} */
export function costView(run) {
  const sheet = element("section", "sheet");
  /** @type {(state: State) => void} */
  const show = (state) =>
    refill(sheet, costHead(run, "cost"), messagesCard(run, state), linesCard(run, state), overheadCard(run));
  return { element: sheet, show };
}

/** @type {(run: Figures, state: State) => HTMLElement} */
function functionsCard(run, state) {
  const key = state.sort === "total" || state.sort === "calls" ? state.sort : "self";
  const library = run.functions.filter((it) => it.library);
  const hasLibrary = state.library === "shown" || library.length === run.functions.length;
  const shown = run.functions.filter((it) => hasLibrary || !it.library).sort((a, b) => (b[key] ?? 0) - (a[key] ?? 0));
  /** @type {Child[][]} */
  const rows = shown.map((it) => [
    [element("code", "name", it.name), it.library && element("span", "tag", "library")],
    placeLink(it),
    it.calls === null ? "" : figure(it.calls),
    costCell(it.self, run),
    costCell(it.total, run),
  ]);
  if (!hasLibrary && library.length) {
    const cost = library.reduce((sum, it) => sum + it.self, 0);
    rows.push([
      element("span", "faint", `${counted(library.length, "function")} of the library`),
      "",
      "",
      costCell(cost, run),
      "",
    ]);
  }
  for (const it of idleFunctions()) {
    rows.push([
      [element("code", "name", it.name), element("span", "tag poor", "never ran")],
      placeLink(it),
      "0",
      "",
      "",
    ]);
  }

  /** @type {(sort: string, label: string) => HTMLElement} */
  const sorter = (sort, label) =>
    withAttributes(link({ ...state, sort }, "sorter", label), { "aria-current": sort === key, "data-key": sort });
  const columns = [
    column("function"),
    column("line", "tight wide"),
    column(sorter("calls", "calls"), "number wide"),
    column(sorter("self", `own ${run.unit}`), "number gauge"),
    column(sorter("total", "with calls"), "number gauge"),
  ];
  const choice = choiceOf([
    ["Yours", { ...state, library: "" }, !hasLibrary],
    ["With the library", { ...state, library: "shown" }, hasLibrary],
  ]);
  return card("by-function", ["Functions", library.length > 0 && choice], table(columns, rows));
}

/** @type {(run: Figures) => View} */
export function functionsView(run) {
  const sheet = element("section", "sheet");
  return {
    element: sheet,
    show: (state) => refill(sheet, costHead(run, "functions"), functionsCard(run, state), overheadCard(run)),
  };
}
