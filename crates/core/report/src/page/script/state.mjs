// The pane beside the source of a step: its calls, its variables, its messages, and the history of one value.

import { go, link, presentState } from "./address.mjs";
import { files } from "./data.mjs";
import { button, element, refill, reveal, withAttributes } from "./dom.mjs";
import { causeOf } from "./executions.mjs";
import { baseName, counted, figure } from "./format.mjs";
import { historyOf, historyRows, variableKey, watchState } from "./history.mjs";
import { senderState, partyLabel, sentRows } from "./messages.mjs";
import { nearestStep } from "./motions.mjs";
import { ValueTree } from "./values.mjs";
import { icon, nothing } from "./widgets.mjs";

/** @import { History } from "./history.mjs" */
/** @import { Sent } from "./messages.mjs" */
/** @import { Opened } from "./places.mjs" */
/** @import { Frame, Local, Step, Steps } from "./steps.mjs" */
/** @import { Child, Execution, State } from "./types.mjs" */
/** @import { Root } from "./values.mjs" */
/**
 * @typedef {object} Moment Where the view of steps stands.
 * @property {Opened} opened
 * @property {Steps} steps
 * @property {Sent[]} sent
 * @property {number} index
 * @property {Step} step
 * @property {Frame | undefined} frame The one that is chosen.
 * @property {State} state Its address, in full.
 */

/** @type {(call: number | undefined, locals: Local[], earlier: Local[] | undefined) => Root[]} */
function rootsOf(call, locals, earlier) {
  return locals.map(({ id, variable }) => ({
    key: variableKey(call, id),
    variable,
    before: earlier && (earlier.find((local) => local.id === id)?.variable ?? null),
  }));
}

/** @type {(moment: Moment) => Child} */
function frameRows({ step, frame: chosen, state }) {
  const rows = step.frames.map((frame, index) => {
    const { name, span, inlined, variables } = frame;
    const place = element("small", "", span && `${baseName(files[span[0]].name)}:${span[1]}`);
    const label = element("span", "label", element("code", "name", name), inlined && element("span", "tag", "inlined"));
    if (!variables) return element("div", "moment faint", label, place);
    const made = link({ ...state, frame: frame === step.own ? "" : String(index), file: "" }, "moment", label, place);
    return withAttributes(made, { "aria-current": frame === chosen, "data-key": index });
  });
  if (step.moreFrames) rows.push(nothing(`And ${counted(step.moreFrames, "more call")}.`));
  return rows.length ? rows : nothing("This is in no function of the source.");
}

/** @type {(execution: Execution) => Promise<void>} */
export async function goToSender(execution) {
  const state = await senderState(execution);
  if (state) go(state);
}

/** @type {(execution: Execution) => Child} */
function senderRow(execution) {
  const cause = causeOf(execution);
  if (!cause) return null;
  const label = partyLabel("from", cause.account, execution);
  return withAttributes(
    button("moment sender", "Return to the sender (M)", () => goToSender(execution), label),
    { "data-key": "sender" },
  );
}

export class StatePane {
  #frames = element("div", "frames");
  #locals = new ValueTree("Variables", (path) => this.watch(path));
  #globals = new ValueTree("Globals", (path) => this.watch(path));
  #stack = new ValueTree("Stack");
  #stackDepth = element("small", "");
  #remark = element("div", "");
  #messages = element("div", "messages");
  #historyName = element("code", "");
  #historyRows = element("div", "history-rows");
  /** @type {{steps: Steps, path: string, history: History} | undefined} */
  #watched;
  /** @type {Moment | undefined} */
  #moment;

  constructor() {
    /** @type {(name: string, title: Child, ...children: Child[]) => HTMLElement} */
    const part = (name, title, ...children) =>
      element("section", `part ${name}`, element("h4", "", title), ...children);
    const hint = element("small", "", "select one for its history");
    const close = button("tool", "Close the history", () => this.watch(""), icon("failed"));
    this.parts = {
      locals: part("locals", ["Variables", hint], this.#locals.element, this.#remark),
      stack: part("stack", ["Stack, top first", this.#stackDepth], this.#stack.element),
      calls: part("calls", "Calls", this.#frames),
      globals: part("globals", "Globals", this.#globals.element),
      messages: part("", "Messages", this.#messages),
    };
    this.history = part("history", [element("span", "", "History of ", this.#historyName), close], this.#historyRows);
    this.element = element("aside", "step-state", element("div", "parts", Object.values(this.parts)), this.history);
  }

  /** @param {Moment} moment */
  show(moment) {
    this.#moment = moment;
    const { opened, steps, sent, index, step, frame } = moment;
    refill(this.#frames, frameRows(moment));

    // A value is marked as changed against the call's own step before, so that stepping over a call shows what it did.
    const earlier =
      steps.all[nearestStep(steps, index, -1, ({ own }) => own?.call === frame?.call)]?.own?.variables?.();
    const locals = frame?.variables?.() ?? [];
    this.#locals.show(rootsOf(frame?.call, locals, earlier), opened.names);
    this.#locals.element.hidden = !locals.length;
    refill(this.#remark, !locals.length && nothing("There are none here."));
    const globals = step.globals();
    this.#globals.show(rootsOf(undefined, globals, steps.all[index - 1]?.globals()), opened.names);

    const stack = frame === step.own ? step.stack?.() : undefined;
    const entries = (stack?.entries ?? []).map((variable) => ({ key: variable.name, variable }));
    this.#stack.show(entries, opened.names);
    refill(
      this.#stackDepth,
      stack && stack.depth > entries.length && `the top ${entries.length} of ${figure(stack.depth)}`,
    );
    refill(this.#messages, senderRow(opened.execution), sentRows(sent, step, index));

    this.parts.locals.hidden = Boolean(stack);
    this.parts.stack.hidden = !stack;
    this.parts.globals.hidden = !globals.length;
    this.parts.messages.hidden = !this.#messages.childElementCount;
    this.#showHistory(moment);
  }

  /** @param {Moment} moment */
  #showHistory({ opened, steps, index, state }) {
    this.history.hidden = !state.watch;
    if (!state.watch) return;
    const history = this.#historyOf(steps, state.watch);
    /** @type {(step: number) => State} */
    const stateOf = (step) => watchState(opened.execution, steps, step, state.watch);
    refill(this.#historyName, history.name);
    refill(this.#historyRows, historyRows(history, { steps, names: opened.names, now: index, stateOf }));
    reveal(this.#historyRows, [...this.#historyRows.querySelectorAll("[aria-current=true]")]);
  }

  /** @param {Steps} steps @param {string} path */
  #historyOf(steps, path) {
    if (this.#watched?.steps !== steps || this.#watched.path !== path)
      this.#watched = { steps, path, history: historyOf(steps, path) };
    return this.#watched.history;
  }

  /** The value that the keyboard is on, or else the one that is watched. */
  #chosenPath() {
    const tree = document.activeElement === this.#globals.element ? this.#globals : this.#locals;
    return tree.element.querySelector("[aria-selected=true]") ? tree.cursor : (presentState().watch ?? "");
  }

  /** Shows the history of a value, or with no path closes it. */
  watch(path = this.#chosenPath()) {
    if (this.#moment) go({ ...this.#moment.state, watch: path });
  }

  /** Goes back to the step at which the chosen value became what it is, or if it is there, to the value before. */
  goToChange() {
    const path = this.#chosenPath();
    if (!this.#moment || !path) return;
    const { opened, steps, index } = this.#moment;
    const change = this.#historyOf(steps, path).changes.findLast(({ step }) => step < index);
    if (change) go(watchState(opened.execution, steps, change.step, path));
  }
}
