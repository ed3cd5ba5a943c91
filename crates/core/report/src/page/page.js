// The HTML report. Names and source reach the page through `element` alone, which makes text nodes and parses nothing.
/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
/* global document, location, addEventListener, matchMedia */
"use strict";

/**
 * @typedef {{covered: number, total: number, unplaced?: number}} Ratio
 * @typedef {{lines: Ratio | null, branches: Ratio | null, functions: Ratio}} Summary
 * @typedef {{line: number, column: number, construct: string, arms: [string, number][]}} Decision
 * @typedef {{line: number, hits: number, tests: number[]}} Hits
 * @typedef {[line: number, own: number, overhead: number, total: number]} Cost
 * @typedef {{name: string, library: boolean, listed: boolean, text: string | null, summary: Summary | null,
 *   lines: Hits[], unplaced_lines: number[], unplaced: string | null, decisions: Decision[], costs: Cost[]}} SourceFile
 * @typedef {[file: number, line: number, column: number, endLine: number, endColumn: number]} Span
 * @typedef {[name: string, span: Span | null]} Frame
 * @typedef {[place: number, depth: number, text: string, steps: number, cost: number, variables: string]} Row
 * @typedef {{name: string, hash: string, approximate: boolean, places: Frame[][], rows: Row[]}} Program
 * @typedef {{name: string, file: string | null, line: number | null, self: number, total: number}} Declared
 * @typedef {Declared & {calls: number | null, overhead: number}} FunctionCost
 * @typedef {Declared & {depth: number, kind: string}} Call
 * @typedef {{unit: string, total: number, executions: number, gap: string | null, summary: Summary, tests: string[],
 *   functions: FunctionCost[], overhead: {name: string, cost: number}[], calls: Call[]}} Run
 * @typedef {Node | string | null | false} Child
 */

/** @type {{language: string, caveats: string[], files: SourceFile[], programs: Program[], run: Run | null}} */
const { language, caveats, files, programs, run } = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @type {(tag: string, classes: string, ...children: Child[]) => HTMLElement} */
function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  if (classes) made.className = classes;
  for (const child of children) if (child) made.append(child);
  return made;
}

/** For more children than a call takes arguments. @type {(parent: HTMLElement, children: Node[]) => HTMLElement} */
function fill(parent, children) {
  parent.replaceChildren();
  children.forEach((child) => parent.append(child));
  return parent;
}

/** @type {(state: Record<string, string>) => string} */
const address = (state) => `#${new URLSearchParams(state)}`;

/** @type {(state: Record<string, string>, classes: string, ...children: Child[]) => HTMLElement} */
const link = (state, classes, ...children) =>
  Object.assign(element("a", classes, ...children), { href: address(state) });

/** @type {(classes: string, label: string, onclick: () => void) => HTMLElement} */
const button = (classes, label, onclick) => Object.assign(element("button", classes, label), { onclick });

/** @type {(value: number) => string} */
const figure = (value) => value.toLocaleString("en-US");

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Rounded down, so that 100% means all. @type {(part: number, whole: number) => string} */
const share = (part, whole) => (whole ? `${Math.floor((1000 * part) / whole) / 10}%` : "–");

/** @type {(fraction: number, classes: string) => HTMLElement} */
function meter(fraction, classes) {
  const made = element("span", `meter ${classes}`);
  made.style.setProperty("--filled", String(fraction));
  return made;
}

/** @type {(line: {hits: number | null}) => string} */
const hitsText = ({ hits }) => (hits === null ? "?" : figure(hits));

/** @type {(ratio: Ratio | null) => string} */
const coverageShare = (ratio) => share(ratio?.covered ?? 0, ratio?.total ?? 0);

/** @type {(ratio: Ratio | null) => HTMLElement} */
function coverageMeter(ratio) {
  const fraction = ratio?.total ? ratio.covered / ratio.total : 0;
  return meter(fraction, fraction >= 0.9 ? "good" : fraction >= 0.7 ? "fair" : "poor");
}

/** The way to a declaration, if the page has its file. @type {(it: Declared) => Child} */
function placeOf({ file, line }) {
  const text = `${file}:${line}`;
  const listed = file !== null && files.some((it) => it.listed && it.name === file);
  return listed ? link({ file, line: String(line) }, "place", text) : file !== null && element("span", "faint", text);
}

// Source

const TOKEN = new RegExp(
  [
    String.raw`(?<comment>${language === "func" ? String.raw`;;.*|\{-[^]*?-\}` : String.raw`//.*|/\*[^]*?\*/`})`,
    String.raw`(?<string>"""[^]*?"""|"(?:\\.|[^"\\\n])*")`,
    String.raw`(?<number>\d\w*)`,
    String.raw`(?<word>@?[\p{L}_$][\p{L}\p{N}_$]*)`,
    String.raw`\s+|[^]`,
  ].join("|"),
  "gu",
);
const KEYWORDS = new Set(
  `as asm assert break case catch class const continue contract default do else elseif enum false finally for foreach
  fun get global if ifnot import impure in inline is lazy match mutate namespace new null out override private public
  readonly ref repeat return self static struct switch this throw true try type until using val var void while`.split(
    /\s+/,
  ),
);

/** Each line's tokens, which know their columns. @type {(text: string) => HTMLElement[]} */
function tokenize(text) {
  const lines = [element("code", "")];
  let column = 1;
  for (const { 0: token, groups = {}, index } of text.matchAll(TOKEN)) {
    let kind = Object.keys(groups).find((name) => groups[name]) ?? "";
    if (KEYWORDS.has(token) || token.startsWith("@")) kind = "keyword";
    else if (kind === "word") kind = /^\p{Lu}/u.test(token) ? "type" : text[index + token.length] === "(" ? "call" : "";
    token.split(/\r?\n/).forEach((part, later) => {
      if (later) {
        lines.push(element("code", ""));
        column = 1;
      }
      if (!part) return;
      // Control characters could hide source or, as with direction overrides, reorder it.
      const shown = element("span", kind, part.replace(/(?!\t)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "\ufffd"));
      shown.dataset.column = String(column);
      column += [...part].length;
      lines[lines.length - 1].append(shown);
    });
  }
  if (text.endsWith("\n")) lines.pop();
  return lines;
}

const source = element("section", "source");
const inspector = element("aside", "inspector");
const listing = element("div", "listing");
const shown = { file: -1, line: 0, whole: !run, lines: /** @type {HTMLElement[]} */ ([]) };

/** The spans of the shown file that have instructions, by their first line. @type {Map<number, Span[]>} */
let spansOnLine = new Map();
/** The rows of the listing, by each span of the shown file that they carry out. @type {Map<string, HTMLElement[]>} */
let rowsOfSpan = new Map();

/** @template K, V @param {Map<K, V[]>} groups @param {K} key @param {V} value */
function group(groups, key, value) {
  if (!groups.get(key)?.push(value)) groups.set(key, [value]);
}

/** Innermost first. @type {(frames: Frame[]) => Span[]} */
const spansHere = (frames) => frames.flatMap(([, span]) => (span?.[0] === shown.file ? [span] : []));

function showSource() {
  const file = files[shown.file];
  spansOnLine = new Map();
  programs.flatMap((it) => it.places.flatMap(spansHere)).forEach((span) => group(spansOnLine, span[1], span));

  const hits = hitsByLine(file);
  const costs = new Map(file.costs.map((it) => [it[0], it]));
  const dearest = file.costs.reduce((most, it) => Math.max(most, it[1]), 1);
  /** @type {Map<number, number[]>} */
  const arms = new Map();
  file.decisions.forEach((decision) => decision.arms.forEach(([, taken]) => group(arms, decision.line, taken)));

  // Without its text, a file still has its lines.
  const last = [...spansOnLine.keys(), ...hits.keys()].reduce((a, b) => Math.max(a, b), 0);
  shown.lines = tokenize(file.text ?? "\n".repeat(last)).map((code, index) => {
    const line = index + 1;
    const [count, ways = []] = [hits.get(line), arms.get(line)];
    const status = count ? lineStatus(count.hits, ways) : "";
    const hasCode = count !== undefined || spansOnLine.has(line);
    const state = { file: file.name, line: String(line) };
    const row = element("div", `line ${status} ${hasCode ? "has-code" : ""}`);
    row.append(hasCode ? link(state, "n", state.line) : element("span", "n", state.line));
    if (run) {
      const [, own = 0, , total = 0] = costs.get(line) ?? [];
      const heat = element("span", "self", own > 0 && figure(own));
      heat.style.setProperty("--heat", String(Math.sqrt(own / dearest)));
      row.append(heat, element("span", "total", total > own && figure(total)));
      row.append(element("span", "arms", ways.length > 0 && `${ways.filter(Boolean).length}/${ways.length}`));
      row.append(element("span", "hits", count !== undefined && hitsText(count)));
    }
    row.append(code);
    if (hasCode) row.onclick = () => document.getSelection()?.isCollapsed !== false && (location.hash = address(state));
    row.onmouseover = ({ target }) => light(spansAt(line, Number(/** @type {HTMLElement} */ (target).dataset.column)));
    return row;
  });

  const headings = run ? Object.entries({ self: run.unit, total: "total", arms: "arms", hits: "hits" }) : [];
  const name = element("code", "", file.name, file.text === null && " (the map does not hold its text)");
  const head = element("div", "line head", element("span", "n"), ...headings.map((it) => element("span", ...it)), name);
  const widest = file.costs.reduce((most, it) => Math.max(most, it[3]), 0);
  source.style.setProperty("--figures", String(Math.max(figure(widest).length, run?.unit.length ?? 0, 5)));
  const longest = [...hits.values()].reduce((most, it) => Math.max(most, hitsText(it).length), 4);
  source.style.setProperty("--hits", String(longest));
  const remarks = fileRemarks(file).map((remark) => element("p", "remark", remark));
  source.replaceChildren(...remarks, fill(element("div", "lines"), [head, ...shown.lines]));
  source.scrollTo(0, 0);
}

/**
 * The lines that have code. An unplaced one has no number of hits.
 * @type {(file: SourceFile) => Map<number, {hits: number | null, tests: number[]}>}
 */
function hitsByLine({ lines, unplaced_lines }) {
  const unplaced = unplaced_lines.map((line) => ({ line, hits: null, tests: [] }));
  return new Map([...lines, ...unplaced].map((it) => [it.line, it]));
}

/** @type {(hits: number | null, arms: number[]) => string} */
function lineStatus(hits, arms) {
  if (hits === null) return "unplaced";
  if (hits === 0) return "missed";
  return arms.includes(0) ? "partial" : "hit";
}

/** What a file's figures lack. @type {(file: SourceFile) => string[]} */
function fileRemarks({ summary, unplaced }) {
  const remarks = unplaced ? [`Unplaced, and in no figure: ${unplaced}.`] : [];
  if (summary && !summary.lines) remarks.push("The map of this file has no lines or branches.");
  else if (summary && !summary.branches) remarks.push("The map of this file has no branches.");
  return remarks;
}

/** The narrowest span around a column, or else all of the line's. @type {(line: number, column: number) => Span[]} */
function spansAt(line, column) {
  const spans = spansOnLine.get(line) ?? [];
  const around = spans.filter((span) => span[2] <= column && (span[3] > line || column < span[4]));
  return around.length ? around.sort((a, b) => b[2] - a[2] || a[3] - b[3] || a[4] - b[4]).slice(0, 1) : spans;
}

/** Lights the first line of each span, and its instructions. @type {(spans: Span[]) => void} */
function light(spans) {
  document.querySelectorAll(".lit").forEach((it) => it.classList.remove("lit"));
  for (const span of new Map(spans.map((it) => [String(it), it])).values()) {
    const [, line, start, endLine, end] = span;
    rowsOfSpan.get(String(span))?.forEach((row) => row.classList.add("lit"));
    for (const token of shown.lines[line - 1]?.querySelectorAll("code > span") ?? []) {
      const column = Number(token.getAttribute("data-column"));
      if (column >= start && (endLine > line || column < end)) token.classList.add("lit");
    }
  }
}

// The selected line, and instructions

function showListing() {
  rowsOfSpan = new Map();
  /** @type {HTMLElement[]} */
  const blocks = [];
  for (const program of programs) {
    const places = program.places.map((frames) => ({ frames, spans: spansHere(frames) }));
    if (run && places.every(({ spans }) => !spans.length)) continue;
    let heading = null;
    for (const [place, depth, text, steps, cost, variables] of program.rows) {
      const { frames, spans } = places[place];
      if (!shown.whole && !spans.some((span) => span[1] === shown.line)) continue;
      const names =
        frames
          .map(([name]) => name)
          .reverse()
          .join(" › ") || "no source";
      const calls = String(frames.slice(1));
      if (heading !== names + calls) {
        heading = names + calls;
        const owner = programs.length > 1 && element("span", "faint", `${program.name} › `);
        blocks.push(element("div", "block", element("h3", "", owner, names)));
      }
      const code = Object.assign(element("code", "", text), { title: text });
      if (shown.whole) code.style.paddingLeft = `${Math.min(Math.max(depth - 1, 0), 8)}ch`;
      const row = element("div", `row ${run && !steps ? "idle" : ""}`, code);
      if (run) row.append(element("span", "", `${figure(steps)}×`), element("span", "", figure(cost)));
      else row.append(Object.assign(element("span", "variables", variables), { title: variables }));

      spans.forEach((span) => group(rowsOfSpan, String(span), row));
      row.onmouseover = () => light(spans.slice(0, 1));
      const [file, line] = frames.map(([, span]) => span).find((span) => span && files[span[0]].listed) ?? [];
      if (file !== undefined)
        row.onclick = () => (location.hash = address({ file: files[file].name, line: String(line) }));
      blocks[blocks.length - 1].append(row);
    }
  }
  const hint = shown.line ? "This line has no instructions of its own." : "Select a line to see its instructions.";
  fill(listing, blocks.length ? blocks : [element("p", "faint", hint)]);
}

/** @type {(run: Run) => Child[]} */
function lineFacts({ unit, tests }) {
  const file = files[shown.file];
  const hits = hitsByLine(file).get(shown.line);
  if (!hits) return [];
  const [, own = 0, overhead = 0, total = 0] = file.costs.find((it) => it[0] === shown.line) ?? [];
  const figures = Object.entries({
    hits: hitsText(hits),
    [unit]: figure(own),
    overhead: figure(overhead),
    "with calls": figure(total),
  });
  const decisions = file.decisions.filter((it) => it.line === shown.line);
  const names = hits.tests.map((test) => element("li", "", tests[test]));
  const reaching = element("details", "", element("summary", "", `Reached by ${counted(names.length, "test")}`));
  reaching.append(fill(element("ul", ""), names));
  reaching.toggleAttribute("open", names.length <= 6);
  return [
    element(
      "dl",
      "",
      ...figures.map(([name, it]) => element("div", "", element("dt", "", name), element("dd", "", it))),
    ),
    ...decisions.map(({ construct, arms }) => {
      const chips = arms.map(([name, taken]) =>
        element("span", taken ? "chip" : "chip never", `${name} `, element("b", "", figure(taken))),
      );
      return element("p", "decision", element("span", "faint", construct), ...chips);
    }),
    names.length > 0 && reaching,
  ];
}

function showInspector() {
  /** @type {(label: string, whole: boolean) => HTMLElement} */
  const choice = (label, whole) =>
    button(shown.whole === whole ? "current" : "", label, () => {
      shown.whole = whole;
      showListing();
      showInspector();
    });
  const title = element("h2", "", shown.line ? `Line ${shown.line}` : "Instructions");
  const bar = element(
    "div",
    "bar",
    title,
    element("div", "switch", choice("This line", false), choice("All code", true)),
  );
  const scrolled = listing.scrollTop;
  inspector.replaceChildren(element("div", "facts", bar, ...(run ? lineFacts(run) : [])), listing);
  listing.scrollTop = scrolled;

  listing.querySelectorAll(".selected").forEach((row) => row.classList.remove("selected"));
  const spans = shown.whole ? (spansOnLine.get(shown.line) ?? []) : [];
  spans.forEach((span) => rowsOfSpan.get(String(span))?.forEach((row) => row.classList.add("selected")));
  reveal(listing, [...listing.querySelectorAll(".selected")]);
}

/** Scrolls to the first of `items`, unless one is in view. @type {(pane: HTMLElement, items: Element[]) => void} */
function reveal(pane, items) {
  const { top, bottom, height } = pane.getBoundingClientRect();
  const boxes = items.map((item) => item.getBoundingClientRect());
  if (boxes.length && !boxes.some((box) => box.top >= top + box.height && box.bottom <= bottom)) {
    pane.scrollTop += boxes[0].top - top - height / 3;
  }
}

// Functions and the flame graph

/** @type {(run: Run) => HTMLElement} */
function functionsView({ functions, overhead, total, unit }) {
  /** @type {(cost: number) => HTMLElement} */
  const costCell = (cost) =>
    element("td", "", figure(cost), element("small", "", share(cost, total)), meter(cost / (total || 1), "heat"));
  const body = element("tbody", "");
  /** @type {(key: "self" | "total" | "calls") => void} */
  const sortBy = (key) => {
    const rows = [...functions]
      .sort((a, b) => (b[key] ?? 0) - (a[key] ?? 0))
      .map((it) => {
        const name = element("th", "", element("code", "", it.name), placeOf(it));
        return element("tr", "", name, element("td", "", it.calls === null ? "" : figure(it.calls)), costCell(it.self), costCell(it.total));
      });
    fill(body, rows);
    sorters.forEach((sorter, index) => sorter.classList.toggle("current", keys[index] === key));
  };
  const keys = /** @type {const} */ (["calls", "self", "total"]);
  const sorters = keys.map((key) => button("", key === "calls" ? key : `${key} ${unit}`, () => sortBy(key)));
  sortBy("self");
  const head = element("tr", "", element("th", "", "function"), ...sorters.map((sorter) => element("td", "", sorter)));
  const rows = overhead.map(({ name, cost }) =>
    element("tr", "", element("th", "", name), element("td", ""), costCell(cost), element("td", "")),
  );
  const rest = element("tbody", "overhead", element("tr", "", element("th", "", "overhead")), ...rows);
  return element("section", "sheet", element("table", "", element("thead", "", head), body, rows.length > 0 && rest));
}

/** @type {(run: Run) => HTMLElement} */
function flameView({ calls, total, unit }) {
  /** @type {Call} */
  const all = { name: "all", kind: "program", depth: -1, file: null, line: null, self: 0, total };
  /** Where the next child starts, at each depth. */
  const next = [0];
  const frames = [all, ...calls].map((call) => {
    const start = next[call.depth + 1];
    next.splice(call.depth + 1, 2, start + call.total, start);
    return { ...call, start };
  });
  const graph = element("div", "flame");
  graph.style.setProperty("--depth", String(frames.reduce((most, it) => Math.max(most, it.depth + 2), 0)));
  const caption = element("p", "caption");
  /** @type {(call: Call) => void} */
  const describe = (call) => {
    const figures = `${figure(call.total)} ${unit}, ${share(call.total, total)} of all; self ${figure(call.self)}`;
    caption.replaceChildren(element("code", "", call.name), element("span", "", figures), placeOf(call) || "");
  };
  /** @type {(focus: Call & {start: number}) => void} */
  const zoom = (focus) => {
    const boxes = frames.flatMap((frame) => {
      const left = Math.max((frame.start - focus.start) / focus.total, 0);
      const right = Math.min((frame.start + frame.total - focus.start) / focus.total, 1);
      if (!(right - left > 0.0005)) return [];
      const state = frame.depth < focus.depth ? "above" : right - left < 0.02 ? "narrow" : "";
      const box = button(`frame ${frame.kind} ${state}`, frame.name, () => zoom(frame));
      Object.assign(box.style, { left: `${100 * left}%`, width: `${100 * (right - left)}%` });
      box.style.setProperty("--depth", String(frame.depth + 1));
      box.onmouseover = box.onfocus = () => describe(frame);
      return [box];
    });
    fill(graph, boxes);
    describe(focus);
    graph.onmouseleave = () => describe(focus);
  };
  zoom(frames[0]);
  const kinds = Object.entries({
    function: "called",
    inlined: "inlined",
    library: "standard library",
    overhead: "overhead",
  });
  const legend = kinds.map(([kind, label]) => element("span", "", element("i", kind), label));
  return element("section", "sheet", element("p", "legend", ...legend, "Select a frame to zoom in."), caption, graph);
}

// The frame around the views

/** @type {(run: Run) => HTMLElement} */
function totals({ summary, total, unit, executions, gap, tests }) {
  const ratios = Object.entries(summary).map(([name, ratio]) => {
    const fraction = ratio ? `${ratio.covered}/${ratio.total} ${name}` : `${name} not known`;
    const label = element("span", "faint", fraction, ratio?.unplaced ? `, ${figure(ratio.unplaced)} unplaced` : null);
    return element("div", "", element("b", "", coverageShare(ratio)), label, coverageMeter(ratio));
  });
  const extent = counted(executions, "execution") + (tests.length ? ` in ${counted(tests.length, "test")}` : "");
  const note = element("span", "faint", extent, gap && element("em", "", `; ${gap}`));
  return element("div", "totals", ...ratios, element("div", "", element("b", "", `${figure(total)} ${unit}`), note));
}

/** @type {(file: SourceFile) => HTMLElement} */
function fileLink({ name, summary }) {
  const folder = name.slice(0, name.lastIndexOf("/") + 1);
  const made = link({ file: name }, "file", element("span", "name", name.slice(folder.length)));
  if (summary) made.append(element("small", "", coverageShare(summary.lines)), coverageMeter(summary.lines));
  return Object.assign(made, { title: name });
}

const listed = files.filter((file) => file.listed).sort((a, b) => Number(a.library) - Number(b.library));
const fileLinks = listed.map(fileLink);
const fileList = element("nav", "files");
const folderOf = (/** @type {SourceFile} */ { name }) => name.slice(0, Math.max(name.lastIndexOf("/"), 0));
for (const folder of new Set(listed.map(folderOf))) {
  if (folder) fileList.append(Object.assign(element("h3", "", folder), { title: folder }));
  listed.forEach((file, index) => folderOf(file) === folder && fileList.append(fileLinks[index]));
}

/** @type {Map<string, HTMLElement>} */
const views = new Map([["source", element("div", "panes", fileList, source, inspector)]]);
if (run) views.set("functions", functionsView(run)).set("flame graph", flameView(run));
const tabs = [...views.keys()].map((view) => link({ view }, "", view));

function navigate() {
  const state = new URLSearchParams(location.hash.slice(1));
  const view = views.has(state.get("view") ?? "") ? state.get("view") : "source";
  [...views].forEach(([name, content], index) => {
    content.hidden = name !== view;
    tabs[index].classList.toggle("current", name === view);
  });
  const isMain = (/** @type {SourceFile} */ { name }) => `/${name}`.endsWith(`/${programs[0]?.name}`);
  const named = listed.find(({ name }) => name === state.get("file"));
  const file = named ?? files[shown.file] ?? listed.find(isMain) ?? listed[0];
  if (view !== "source" || !file) return;

  const isNewFile = files[shown.file] !== file;
  shown.lines[shown.line - 1]?.classList.remove("selected");
  Object.assign(shown, { file: files.indexOf(file), line: named ? Number(state.get("line")) || 0 : shown.line });
  fileLinks.forEach((it, index) => it.classList.toggle("current", listed[index] === file));
  if (isNewFile) showSource();
  if (isNewFile || !shown.whole) showListing();
  showInspector();
  shown.lines[shown.line - 1]?.classList.add("selected");
  reveal(source, shown.lines.slice(Math.max(shown.line - 1, 0), shown.line));
}

const theme = button("theme", "◐", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
theme.title = theme.ariaLabel = "Switch between light and dark";
const title = programs.length <= 2 ? programs.map((it) => it.name).join(", ") : counted(programs.length, "program");
document.title = `${title} · Stackmark`;
const identity = element("div", "identity", element("small", "", "Stackmark"), element("h1", "", title));
if (programs.some((it) => it.approximate)) identity.append(element("span", "fair", "Lines are approximate"));
if (caveats.length) {
  const label = /^precision: \w+/.exec(caveats[0])?.[0] ?? counted(caveats.length, "note");
  identity.append(Object.assign(element("div", "fair", label), { title: caveats.join("\n") }));
}
const hash = element("div", "totals", element("code", "faint", programs[0]?.hash));
document.body.append(
  element("header", "", identity, run && element("nav", "tabs", ...tabs), run ? totals(run) : hash, theme),
);
document.body.append(element("main", "", ...views.values()));
source.onmouseleave = listing.onmouseleave = () => light([]);
addEventListener("hashchange", navigate);
if (listed.length) {
  navigate();
} else {
  showListing();
  showInspector();
}
