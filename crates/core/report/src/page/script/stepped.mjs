// The source of a step, with what is about to happen in it, its breakpoints, and a line that the keyboard selects.

import { go } from "./address.mjs";
import { clickedLine, codeBlocks, codeLine, codePane, lineCount, revealCode, tokensIn } from "./code.mjs";
import { fileNamed, files } from "./data.mjs";
import { element, markOnly, refill, targetOf, withAttributes } from "./dom.mjs";
import { accountName } from "./executions.mjs";
import { baseName, figure, visible } from "./format.mjs";
import { lineKey, lineOfStep } from "./motions.mjs";
import { troubledStep } from "./places.mjs";
import { notice } from "./widgets.mjs";

/** @import { Direction } from "./motions.mjs" */
/** @import { Moment } from "./state.mjs" */
/** @import { Steps } from "./steps.mjs" */
/** @import { Child } from "./types.mjs" */

/** What is about to happen, and the class that colours it. @type {(moment: Moment) => [text: string, look: string]} */
function eventOf({ opened, sent, index, step, frame }) {
  const { execution, detail } = opened;
  if (frame && frame !== step.own) return [`In a call of ${step.frames[step.frames.indexOf(frame) - 1].name}`, ""];
  if (step.kind === "failure") {
    const { exit_name, failed_condition } = detail.run;
    const condition = failed_condition ? `. Assertion failed: ${failed_condition}` : "";
    return [`${step.exception}${exit_name ? ` (${exit_name})` : ""}${condition}`, "failed"];
  }
  if (step.exception) return [step.exception, "warning"];
  const message = sent.find((it) => it.step === index);
  if (message) return [`Sends a message to ${accountName(message.receiver.account)}`, "sends"];
  if (execution.problem && index === troubledStep(opened)) return [execution.problem, execution.status];
  if (step.kind === "entry") return [`Enters ${step.own?.name}`, ""];
  return [step.kind === "exit" ? `Returns from ${step.own?.name}` : "", ""];
}

/** What the steps lack. @type {(steps: Steps) => Child} */
function lacksOf({ all, isCut, error }) {
  const cut = `Only the last ${figure(all.length)} steps of this execution are here. `;
  const ways = [
    element("code", "", "--max-steps"),
    " keeps more, and ",
    element("code", "", "stackmark debug"),
    " has them all.",
  ];
  return [isCut && notice(cut, ways), error && notice(`The steps end early: ${error}.`)];
}

export class SteppedSource {
  /** They hold for all executions. @type {Set<string>} */
  breakpoints = new Set();
  #source = codePane("Source of the step");
  #picker = withAttributes(document.createElement("select"), { "aria-label": "File" });
  #event = withAttributes(element("p", "event"), { role: "status" });
  #lacks = element("div", "remarks");
  /** @type {Map<number, {element: HTMLElement, lines: HTMLElement[]}>} */
  #drawn = new Map();
  #file = -1;
  /** The line that the keyboard is on. */
  #line = 0;
  /** @type {Moment | undefined} */
  #moment;
  /** The lines that the execution has steps on. @type {Set<string>} */
  #visited = new Set();
  #visit;

  /**
   * @param {(line: string, direction: Direction) => void} visit Goes to a step on a line.
   * @param {HTMLElement} toggle
   */
  constructor(visit, toggle) {
    this.#visit = visit;
    this.element = element(
      "div",
      "middle",
      element("div", "toolbar", this.#picker, this.#event, toggle),
      this.#lacks,
      this.#source,
    );
    this.#source.classList.add("stepped");
    this.#picker.onchange = () => this.#moment && go({ ...this.#moment.state, file: this.#picker.value });
    // A click with Shift would select text.
    this.#source.addEventListener("mousedown", (event) => event.shiftKey && event.preventDefault());
    this.#source.onclick = (event) => {
      const line = clickedLine(event);
      if (line && targetOf(event, ".stop")) this.toggleBreakpoint(line);
      else if (line) this.visit(event.shiftKey ? -1 : 1, line);
    };
  }

  get #lines() {
    return this.#drawn.get(this.#file)?.lines ?? [];
  }

  /** @param {Moment} moment */
  show(moment) {
    const { steps, step, frame, state } = moment;
    if (steps !== this.#moment?.steps) this.#open(steps);
    this.#moment = moment;
    const [named, span] = [fileNamed(state.file), frame?.span];
    this.#showFile(named ? files.indexOf(named) : (span?.[0] ?? this.#file));

    const isHere = span?.[0] === this.#file;
    const line = isHere ? this.#lines[span[1] - 1] : undefined;
    const tokens = isHere ? tokensIn(line, span) : [];
    this.#line = isHere ? span[1] : 0;
    this.#source.dataset.kind = frame === step.own ? step.kind : "caller";
    markOnly(this.#source, "selected", []);
    markOnly(this.#source, "current", line ? [line] : []);
    markOnly(this.#source, "lit", tokens);
    const [text, look] = eventOf(moment);
    this.say(frame && span && !frame.exact ? [text, "The line is approximate"].filter(Boolean).join(". ") : text, look);
    revealCode(this.#source, line, tokens[0]);
  }

  /** @param {string} text @param {string} look */
  say(text, look = "") {
    refill(this.#event, visible(text));
    withAttributes(this.#event, { class: `event ${look}`, title: text });
  }

  /** @param {Steps} steps */
  #open(steps) {
    this.#visited = new Set(steps.all.map(lineOfStep));
    const stepped = new Set(
      steps.all.flatMap(({ frames }) => frames.flatMap((it) => (it.variables && it.span ? [it.span[0]] : []))),
    );
    const names = [...stepped].map((file) => files[file].name);
    const areBasesDistinct = new Set(names.map(baseName)).size === names.length;
    refill(
      this.#picker,
      names.map((name) => new Option(areBasesDistinct ? baseName(name) : name, name)),
    );
    refill(this.#lacks, lacksOf(steps));
    refill(this.#source);
    this.#file = -1;
  }

  /** @param {number} index */
  #showFile(index) {
    if (index === this.#file) return;
    const file = files[index];
    if (!this.#drawn.has(index)) {
      // Without its text, a file still has its lines.
      const count = file.lines.reduce((most, { line }) => Math.max(most, line), lineCount(file));
      const lines = Array.from({ length: count }, (_, at) => codeLine(file, at + 1, element("span", "stop")));
      this.#drawn.set(index, {
        element: withAttributes(codeBlocks(lines), { "--digits": String(count).length }),
        lines,
      });
    }
    [this.#file, this.#picker.value] = [index, file.name];
    this.#lines.forEach((line, at) => line.classList.toggle("has-code", this.#visited.has(lineKey(index, at + 1))));
    refill(this.#source, this.#drawn.get(index)?.element);
    this.#source.scrollTo(0, 0);
  }

  /** Selects the nearest line that has steps. @param {Direction} direction */
  select(direction) {
    let line = this.#line + direction;
    while (this.#lines[line - 1] && !this.#visited.has(lineKey(this.#file, line))) line += direction;
    if (!this.#lines[line - 1]) return;
    this.#line = line;
    markOnly(this.#source, "selected", [this.#lines[line - 1]]);
    revealCode(this.#source, this.#lines[line - 1]);
  }

  /** @param {Direction} direction */
  visit(direction, line = this.#line) {
    if (this.#visited.has(lineKey(this.#file, line))) this.#visit(lineKey(this.#file, line), direction);
    else this.say(`No step here is on line ${line}`);
  }

  toggleBreakpoint(line = this.#line) {
    const key = lineKey(this.#file, line);
    if (this.#lines[line - 1]?.classList.toggle("breaks")) this.breakpoints.add(key);
    else this.breakpoints.delete(key);
  }

  pickFile() {
    this.#picker.focus();
  }
}
