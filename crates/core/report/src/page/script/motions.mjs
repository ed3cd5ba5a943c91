// Where each way of moving leads. The steps and their calls were made by Stackmark, so each is only a search.

/** @import { Step, Steps } from "./steps.mjs" */
/** @typedef {"in" | "over" | "out" | "continue"} Motion */
/** @typedef {1 | -1} Direction */

/** What tells a line from those of other files. @type {(file: number, line: number) => string} */
export const lineKey = (file, line) => `${file}:${line}`;

/** The line that a step is on. @type {(step: Step) => string} */
export const lineOfStep = ({ own }) => (own?.span ? lineKey(own.span[0], own.span[1]) : "");

/**
 * The nearest step on one side of `from` that is wanted, or -1.
 * @type {(steps: Steps, from: number, direction: Direction, isWanted: (step: Step) => boolean) => number}
 */
export function nearestStep({ all }, from, direction, isWanted) {
  for (let index = from + direction; all[index]; index += direction) if (isWanted(all[index])) return index;
  return -1;
}

/** A call, the one that made it, and so on. @type {(steps: Steps, call: number | null) => Set<number | undefined>} */
function callAndCallers({ callers }, call) {
  const calls = new Set();
  for (let next = call; next !== null; next = callers[next]) calls.add(next);
  return calls;
}

/** @type {(steps: Steps, from: number, motion: Motion) => (step: Step) => boolean} */
function goalOf(steps, from, motion) {
  const { own } = steps.all[from];
  if (motion === "continue") return () => false;
  if (motion === "in" || !own) return () => true;
  const calls = callAndCallers(steps, motion === "over" ? own.call : steps.callers[own.call]);
  return (step) => calls.has(step.own?.call);
}

/**
 * Any motion stops at a breakpoint and at the failure. One that finds no goal goes to the last step on its side.
 * @type {(steps: Steps, from: number, motion: Motion, direction: Direction, breakpoints: Set<string>) => number}
 */
export function destination(steps, from, motion, direction, breakpoints) {
  const isGoal = goalOf(steps, from, motion);
  /** @type {(step: Step) => boolean} */
  const stops = (step) =>
    isGoal(step) || step.kind === "failure" || (!step.exception && breakpoints.has(lineOfStep(step)));
  const found = nearestStep(steps, from, direction, stops);
  return found >= 0 ? found : direction > 0 ? steps.all.length - 1 : 0;
}

/**
 * The next step on a line, going round at the end, or -1.
 * @type {(steps: Steps, from: number, direction: Direction, line: string) => number}
 */
export function visitOf(steps, from, direction, line) {
  /** @type {(step: Step) => boolean} */
  const isOnLine = (step) => lineOfStep(step) === line;
  const found = nearestStep(steps, from, direction, isOnLine);
  return found >= 0 ? found : nearestStep(steps, direction > 0 ? -1 : steps.all.length, direction, isOnLine);
}
