// The view of steps, which moves through an execution both ways with the keys of the terminal's debugger.

import { go, link, presentState } from "./address.mjs";
import { Controls, MOTIONS } from "./controls.mjs";
import { element, refill } from "./dom.mjs";
import { chainState, groupCrumb, openExecution } from "./execution.mjs";
import { chainOf, executions, isCall, numbered } from "./executions.mjs";
import { nextSent, receiverState, sentBy } from "./messages.mjs";
import { destination, visitOf } from "./motions.mjs";
import { sidePane } from "./panes.mjs";
import { troubledStep } from "./places.mjs";
import { StatePane, goToSender } from "./state.mjs";
import { SteppedSource } from "./stepped.mjs";
import { hasSteps, stepState, whyNoSteps } from "./steps.mjs";

/** @import { Direction, Motion } from "./motions.mjs" */
/** @import { Opened } from "./places.mjs" */
/** @import { Moment } from "./state.mjs" */
/** @import { Child, Execution, State, View } from "./types.mjs" */

/**
 * What to step through if the address does not say: at best, a failure in a red test.
 * @type {() => Execution | undefined}
 */
function firstToStep() {
  const stepped = executions.filter(hasSteps);
  const red = stepped.filter((it) => chainOf(it).group.test?.status === "failed");
  const likely = red.length ? red : stepped;
  return likely.find(({ status }) => status === "failed") ?? likely[0] ?? executions[0];
}

/** @implements {View} */
export class StepsView {
  #title = element("div", "step-title");
  #instead = element("p", "nothing no-steps");
  #controls = new Controls(
    (motion, direction) => this.#move(motion, direction),
    (index, goesOn) => this.#goTo(index, goesOn),
  );
  #state = new StatePane();
  #side = sidePane(this.#state.element, { name: "variables", side: "right", width: Math.min(0.38 * innerWidth, 620) });
  #source = new SteppedSource((line, direction) => this.#visit(line, direction), this.#side.toggle);
  #panes = element("div", "panes", this.#source.element, this.#side.parts);
  /** @type {Moment | undefined} */
  #moment;

  element = element("div", "debugger", this.#title, this.#instead, this.#controls.element, this.#panes);

  /** @type {NonNullable<View["keys"]>} */
  keys = {
    ArrowDown: () => this.#source.select(1),
    ArrowUp: () => this.#source.select(-1),
    j: () => this.#source.select(1),
    k: () => this.#source.select(-1),
    Enter: (event) => this.#source.visit(event.shiftKey ? -1 : 1),
    b: () => this.#source.toggleBreakpoint(),
    f: () => this.#source.pickFile(),
    r: () => this.#goTo(0),
    w: () => this.#state.watch(),
    W: () => this.#state.goToChange(),
    m: () => this.#followMessage(),
    M: () => this.#moment && goToSender(this.#moment.opened.execution),
    e: () => this.#moment && go(isCall ? { view: "execution" } : chainState(this.#moment.opened.execution)),
  };

  constructor() {
    for (const [motion, key] of MOTIONS) {
      this.keys[key] = (event) => this.#move(motion, 1, event.repeat);
      this.keys[key.toUpperCase()] = (event) => this.#move(motion, -1, event.repeat);
    }
  }

  /** @param {State} state */
  async show(state) {
    const execution = state.execution ? numbered.get(Number(state.execution)) : firstToStep();
    if (!execution) return this.#showInstead(undefined, `This report has no execution ${state.execution ?? ""}.`);
    let opened = this.#moment?.opened;
    if (opened?.execution !== execution) {
      // Until the steps are inflated, keys have nothing to move in.
      this.#moment = undefined;
      opened = await openExecution(execution);
      if (presentState() !== state) return;
      this.#showTitle(execution);
    }
    this.#showStep(opened, state);
  }

  /** @param {Opened} opened @param {State} state */
  #showStep(opened, state) {
    const { execution, steps } = opened;
    if (!steps) return this.#showInstead(execution, whyNoSteps(execution));
    if (!steps.all.length) return this.#showInstead(execution, steps.error ?? "It ran no statement of the source.");
    const named = state.step === "last" ? steps.all.length - 1 : Number(state.step) - 1;
    const index = state.step ? named : Math.max(troubledStep(opened), 0);
    const step = steps.all[index];
    if (!step) return this.#showInstead(execution, `This execution has no step ${state.step}.`);

    const chosen = state.frame ? step.frames[Number(state.frame)] : undefined;
    const frame = chosen?.variables ? chosen : step.own;
    const sent = this.#moment?.sent ?? sentBy(opened);
    this.#moment = { opened, steps, sent, index, step, frame, state: { ...state, ...stepState(execution, index) } };
    this.#instead.hidden = true;
    this.#controls.element.hidden = this.#panes.hidden = false;
    this.#controls.show(this.#moment);
    this.#state.show(this.#moment);
    this.#source.show(this.#moment);
  }

  /** @param {Execution | undefined} execution */
  #showTitle(execution) {
    if (!execution) return refill(this.#title);
    const name = [!isCall && element("span", "ordinal", String(execution.number)), execution.title];
    const own = link({ view: "execution", execution: String(execution.number) }, "own", name);
    refill(
      this.#title,
      groupCrumb(execution),
      own,
      execution.problem && element("span", `chip wide ${execution.status}`, execution.problem),
    );
  }

  /** @param {Execution | undefined} execution @param {Child} why */
  #showInstead(execution, why) {
    this.#moment = undefined;
    this.#showTitle(execution);
    refill(this.#instead, why);
    this.#instead.hidden = false;
    this.#controls.element.hidden = this.#panes.hidden = true;
  }

  /** @param {number} index */
  #goTo(index, replaces = false) {
    if (this.#moment)
      go({ ...stepState(this.#moment.opened.execution, index), watch: this.#moment.state.watch }, replaces);
  }

  /** @param {Motion} motion @param {Direction} direction */
  #move(motion, direction, isRepeated = false) {
    if (!this.#moment) return;
    const { opened, steps, index } = this.#moment;
    const next = destination(steps, index, motion, direction, this.#source.breakpoints);
    if (next !== index) return this.#goTo(next, isRepeated);

    // As in the terminal, a step off either end goes on in the chain. A key that is held stops there.
    const others = chainOf(opened.execution).members.filter((it) => it === opened.execution || hasSteps(it));
    const neighbour = others[others.indexOf(opened.execution) + direction];
    if (neighbour && !isRepeated) go({ ...stepState(neighbour, 0), step: direction > 0 ? "1" : "last" });
    else if (!steps.all[index].exception)
      this.#source.say(direction > 0 ? "This is the last step" : "This is the first step");
  }

  /** @param {string} line @param {Direction} direction */
  #visit(line, direction) {
    if (this.#moment) this.#goTo(visitOf(this.#moment.steps, this.#moment.index, direction, line));
  }

  #followMessage() {
    const message = this.#moment && nextSent(this.#moment.sent, this.#moment.step);
    if (message) go(receiverState(message.receiver));
    else this.#source.say("It sent no message");
  }
}
