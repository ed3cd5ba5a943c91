// The source view: a file beside the instructions of its selected line. Pointing at either lights up the other.

import { go, presentState } from "./address.mjs";
import { annotate, fileList, fileRemarks } from "./annotated.mjs";
import { clickedLine, codePane, revealCode, tokensIn } from "./code.mjs";
import { fileNamed, files, listedFiles, programs, run } from "./data.mjs";
import { button, element, markOnly, phone, refill, reveal, targetOf, withAttributes } from "./dom.mjs";
import { coverageGaps } from "./hits.mjs";
import { lineFacts } from "./inspector.mjs";
import { costOfInstructions, listingHead, listingOf, programsWith } from "./listing.mjs";
import { sidePane } from "./panes.mjs";
import { choiceOf, icon, nothing } from "./widgets.mjs";

/** @import { Annotated } from "./annotated.mjs" */
/** @import { SourceFile, Span, State, View } from "./types.mjs" */

/** In a narrower window, the list of files starts closed. In pixels. */
const ROOM_FOR_FILES = 1200;

/** The narrowest span around a column, or else all of the line's. @type {(spans: Span[], column: number) => Span[]} */
function spansAt(spans, column) {
  const around = spans.filter(([, line, start, lastLine, end]) => start <= column && (lastLine > line || column < end));
  return around.length ? around.sort((a, b) => b[2] - a[2] || a[3] - b[3] || a[4] - b[4]).slice(0, 1) : spans;
}

/** @implements {View} */
export class SourceView {
  #source = codePane("Source");
  #name = element("code", "file-name");
  #remarks = element("div", "remarks");
  #facts = element("div", "facts");
  #rows = withAttributes(element("div", "listing"), { tabindex: 0, "aria-label": "Instructions" });
  #files = fileList();
  #gaps = coverageGaps();
  /** @type {Map<SourceFile, Annotated>} */
  #annotated = new Map();
  /** The file of the address. @type {SourceFile | undefined} */
  #file;
  #line = 0;
  /**
   * The file on the screen, which is another while an instruction of that is pointed at.
   * @type {Annotated | undefined}
   */
  #shown;
  #listing = listingOf([]);
  /** What the listing is of. */
  #listed = "";

  /** @type {View["keys"]} */
  keys = {
    ArrowDown: (event) => this.#move(1, event),
    ArrowUp: (event) => this.#move(-1, event),
    j: (event) => this.#move(1, event),
    k: (event) => this.#move(-1, event),
    n: () => this.#toGap(1),
    N: () => this.#toGap(-1),
  };

  constructor() {
    const hasRoom = innerWidth >= ROOM_FOR_FILES && listedFiles.length > 1;
    const left = sidePane(this.#files, { name: "files", side: "left", width: 232, isOpen: hasRoom });
    const inspector = element("aside", "inspector", this.#facts, this.#rows);
    const width = (run ? 0.28 : 0.42) * innerWidth;
    const right = sidePane(inspector, { name: "instructions", side: "right", width, isOpen: !run || !phone.matches });
    const gaps = this.#gaps.length > 0 && [
      element("span", "faint wide", "Missed lines"),
      button("tool", "Previous missed line (N)", () => this.#toGap(-1), icon("up")),
      button("tool", "Next missed line (n)", () => this.#toGap(1), icon("down")),
    ];
    const bar = element("div", "toolbar", left.toggle, this.#name, gaps, right.toggle);
    const middle = element("div", "middle", bar, this.#remarks, this.#source);
    this.element = element("div", "panes", left.parts, middle, right.parts);

    this.#name.onclick = () => left.toggle.click();
    this.#source.onclick = (event) => this.#select(clickedLine(event));
    this.#source.onmouseover = (event) => this.#pointAtSource(event);
    this.#source.onmouseleave = () => this.#light([]);
    this.#rows.onclick = (event) => this.#chooseInstruction(event);
    this.#rows.onmouseover = (event) => this.#pointAtInstruction(event);
    this.#rows.onmouseleave = () => {
      this.#light([]);
      if (this.#shown?.file !== this.#file) this.#showSelectedLine();
    };
  }

  /** @param {State} state */
  show(state) {
    const main = listedFiles.find(({ name }) => `/${name}`.endsWith(`/${programs[0]?.name}`));
    this.#file = state.file ? fileNamed(state.file) : (main ?? listedFiles[0]);
    this.#line = Number(state.line) || 0;
    for (const link of this.#files.querySelectorAll("a")) {
      withAttributes(link, { "aria-current": link.title === this.#file?.name });
    }
    this.#showSelectedLine();
    if (!this.#file) {
      const why = state.file ? `This report has no file ${state.file}.` : "This report has no source.";
      refill(this.#source, nothing(why));
    }
    this.#showInspector(state);
  }

  /** @param {SourceFile | undefined} file */
  #showFile(file) {
    if (file && this.#shown?.file === file) return;
    this.#shown = file && (this.#annotated.get(file) ?? annotate(file));
    if (file && this.#shown) this.#annotated.set(file, this.#shown);
    refill(this.#name, file?.name);
    refill(this.#remarks, file && fileRemarks(file).map((remark) => element("p", "remark", remark)));
    refill(this.#source, this.#shown?.element);
    markOnly(this.#source, "selected", []);
    this.#source.scrollTo(0, 0);
  }

  #showSelectedLine() {
    this.#showFile(this.#file);
    const line = this.#shown?.lines[this.#line - 1];
    markOnly(this.#source, "selected", line ? [line] : []);
    revealCode(this.#source, line);
  }

  /** @param {State} state */
  #showInspector(state) {
    const file = this.#file ? files.indexOf(this.#file) : -1;
    const isWhole = state.code ? state.code === "all" : !run;
    const here = { ...state, file: state.file ?? this.#file?.name ?? "" };
    const choice = choiceOf([
      ["This line", { ...here, code: run ? "" : "line" }, !isWhole],
      ["All code", { ...here, code: run ? "all" : "" }, isWhole],
    ]);
    const title = element("h3", "", this.#line ? `Line ${this.#line}` : "Instructions");
    const facts = this.#shown?.facts.get(this.#line);
    const figures = run && facts ? lineFacts(run, facts, costOfInstructions(file, this.#line)) : [];
    refill(this.#facts, element("div", "bar", title, choice), ...figures);

    const shown = programsWith(file);
    const listed = isWhole ? shown.map(({ hash }) => hash).join() : `${file}:${this.#line}`;
    if (listed !== this.#listed) {
      [this.#listing, this.#listed] = [listingOf(shown, isWhole ? undefined : [file, this.#line]), listed];
      const { blocks } = this.#listing;
      const hint = this.#line ? "This line has no instructions of its own." : "Select a line to see its instructions.";
      refill(this.#rows, blocks.length ? [listingHead(), ...blocks] : nothing(hint));
      this.#rows.scrollTop = 0;
    }
    const selected = isWhole ? this.#rowsOf(this.#shown?.spans.get(this.#line) ?? []) : [];
    markOnly(this.#rows, "selected", selected);
    reveal(this.#rows, selected);
  }

  /** @param {Span[]} spans */
  #rowsOf(spans) {
    return [...new Set(spans.map(String))].flatMap((span) => this.#listing.rowsOfSpan.get(span) ?? []);
  }

  /** Lights the first line of each span, and its instructions. @param {Span[]} spans */
  #light(spans) {
    const tokens = spans.flatMap((span) => tokensIn(this.#shown?.lines[span[1] - 1], span));
    const rows = this.#rowsOf(spans);
    markOnly(this.element, "lit", [...tokens, ...rows]);
    return { tokens, rows };
  }

  /** @param {MouseEvent} event */
  #pointAtSource(event) {
    const spans = this.#shown?.spans.get(Number(targetOf(event, ".line")?.dataset.line)) ?? [];
    const { rows } = this.#light(spansAt(spans, Number(targetOf(event, "[data-column]")?.dataset.column)));
    reveal(this.#rows, rows);
  }

  /** The source of the instruction under the mouse. @param {MouseEvent} event */
  #spanOfInstruction(event) {
    const row = targetOf(event, ".row");
    const spans = (row && this.#listing.spansOfRow.get(row)) ?? [];
    return (
      spans.find(([file]) => files[file].listed && !files[file].library) ?? spans.find(([file]) => files[file].listed)
    );
  }

  /** @param {MouseEvent} event */
  #pointAtInstruction(event) {
    const span = this.#spanOfInstruction(event);
    if (span) this.#showFile(files[span[0]]);
    const { tokens } = this.#light(span ? [span] : []);
    if (span) revealCode(this.#source, this.#shown?.lines[span[1] - 1], tokens[0]);
  }

  /** @param {MouseEvent} event */
  #chooseInstruction(event) {
    const span = this.#spanOfInstruction(event);
    if (span) this.#select(span[1], files[span[0]]);
  }

  /** @param {number} line @param {SourceFile | undefined} file */
  #select(line, file = this.#shown?.file, replaces = false) {
    if (line && file) go({ file: file.name, line: String(line), code: presentState().code }, replaces);
  }

  /** Goes to the nearest line that has code. @param {1 | -1} direction @param {KeyboardEvent} event */
  #move(direction, event) {
    const lines = this.#shown?.lines ?? [];
    let line = this.#line + direction;
    while (lines[line - 1] && !lines[line - 1].classList.contains("has-code")) line += direction;
    if (lines[line - 1]) this.#select(line, this.#file, event.repeat);
  }

  /** Goes round, through all files. @param {1 | -1} direction */
  #toGap(direction) {
    const here = this.#file ? listedFiles.indexOf(this.#file) : -1;
    const gaps = direction > 0 ? this.#gaps : this.#gaps.toReversed();
    const next = gaps.find(({ file, line }) => direction * (listedFiles.indexOf(file) - here || line - this.#line) > 0);
    const gap = next ?? gaps[0];
    if (gap) this.#select(gap.line, gap.file);
  }
}
