// The steps of one execution, read out of their tables.

import { hasPack, unpack } from "./data.mjs";
import { element } from "./dom.mjs";
import { executions, roomForSteps } from "./executions.mjs";
import { counted } from "./format.mjs";

/** @import { Child, Execution, Origin, Span, StepKind, StepRow, StepTables, Variable } from "./types.mjs" */
/** @typedef {{id: number, variable: Variable}} Local A variable, with what tells it from another of its name. */
/**
 * @typedef {object} Frame
 * @property {number} call Which call it is of.
 * @property {string} name
 * @property {Span | null} span
 * @property {boolean} inlined
 * @property {boolean} exact
 * @property {(() => Local[]) | null} variables Null for a function that has no steps.
 */
/**
 * @typedef {object} Step
 * @property {StepKind} kind
 * @property {number} behind
 * @property {number} cost
 * @property {Frame[]} frames Innermost first.
 * @property {Frame | undefined} own The innermost that has steps.
 * @property {number} moreFrames
 * @property {() => Local[]} globals
 * @property {string | undefined} exception
 * @property {(() => {entries: Variable[], depth: number}) | undefined} stack
 */
/** @typedef {{all: Step[], callers: (number | null)[], isCut: boolean, error: string | null}} Steps */

/** How many stretches of executions without steps are named. */
const NAMED_STRETCHES = 5;

/** @type {(execution: Execution) => boolean} */
const couldHaveSteps = ({ program, status }) => program !== null && status !== "unknown";

/** @type {(execution: Execution) => boolean} */
export const hasSteps = (execution) => couldHaveSteps(execution) && hasPack(`steps-${execution.batch}`);

/** Which executions there was no room for, if any. @type {() => string | null} */
export function stepsLeftOut() {
  /** @type {number[][]} */
  const stretches = [[]];
  for (const execution of executions.filter(couldHaveSteps)) {
    if (hasSteps(execution)) stretches.push([]);
    else stretches[stretches.length - 1].push(execution.number);
  }
  const names = stretches.filter((it) => it.length).map((it) => (it.length > 1 ? `${it[0]} to ${it.at(-1)}` : it[0]));
  if (!names.length) return null;
  const which = names.slice(0, NAMED_STRETCHES).join(", ") + (names.length > NAMED_STRETCHES ? " and more" : "");
  const count = counted(stretches.flat().length, "execution");
  return `The steps of ${count} are left out: ${which}. To get them, give --test or a larger --max-size.`;
}

/** Why an execution has no steps, and how to get them. @type {(execution: Execution) => Child} */
export function whyNoSteps({ number, program, status, exit_code }) {
  if (status === "unknown") return "Its replay does not end as the real execution did, so its steps cannot be trusted.";
  if (exit_code === null) return "No code ran, so there are no steps.";
  if (program === null) {
    const command = element("code", "", `stackmark debug RUN --execution ${number}`);
    return ["This code is the test bench's own, so its steps are left out. ", command, " steps through it."];
  }
  const command = element("code", "", `stackmark report RUN --execution ${number}`);
  const kept = `${roomForSteps / 1e6} MB of steps, for red tests and the end of the run`;
  const why = `Its steps are left out: this report keeps ${kept}. `;
  return [why, command, " writes a report that has them, and ", element("code", "", "--max-size"), " makes more room."];
}

/** @type {(tables: StepTables) => (row: StepRow) => Step} */
function stepReader({ texts, values, lists, frames }) {
  /** @type {Map<number, Variable>} */
  const known = new Map();
  /** @type {(index: number) => Variable} */
  const variableAt = (index) => {
    const [name, type, state, text, fields] = values[index];
    const variable = known.get(index) ?? {
      name: texts[name],
      type: texts[type],
      state: texts[state],
      value: text === null ? null : texts[text],
      fields: fields.map(variableAt),
    };
    known.set(index, variable);
    return variable;
  };
  /** @type {(list: number) => () => Local[]} */
  const listAt = (list) => () => lists[list].map(([id, value]) => ({ id, variable: variableAt(value) }));
  /** @type {(top: [number[], number]) => Step["stack"]} */
  const stackOf =
    ([top, depth]) =>
    () => ({ entries: top.map((value, place) => ({ ...variableAt(value), name: `s${place}` })), depth });

  return ({ kind, behind, cost, frames: calls, globals, more_frames = 0, exception, stack }) => {
    const read = calls.map(([call, index]) => {
      const { name, span, inlined, exact, variables } = frames[index];
      return {
        call,
        name: texts[name],
        span,
        inlined,
        exact,
        variables: variables === null ? null : listAt(variables),
      };
    });
    const own = read.find((frame) => frame.variables);
    return {
      kind,
      behind,
      cost,
      frames: read,
      own,
      moreFrames: more_frames,
      globals: listAt(globals),
      exception,
      stack: stack && stackOf(stack),
    };
  };
}

/** Null if the page does not have them. @type {(execution: Execution) => Promise<Steps | null>} */
export async function stepsOf(execution) {
  if (!hasSteps(execution)) return null;
  /** @type {StepTables} */
  const tables = await unpack(`steps-${execution.batch}`);
  const { steps, callers, is_cut, error } = tables.executions[execution.number];
  return { all: steps.map(stepReader(tables)), callers, isCut: is_cut, error };
}

/**
 * The step of the statement that did something, or -1.
 * @type {(steps: Steps | null, origin: Origin | null) => number}
 */
export function stepOfOrigin(steps, origin) {
  if (!steps || !origin || origin.behind === null) return -1;
  const [{ place }, limit] = [origin, origin.behind];
  return steps.all.findLastIndex(
    ({ behind, own }) => behind <= limit && own?.name === place.function && (own.span?.[1] ?? 0) <= (place.line ?? 0),
  );
}

/**
 * The address of a step, which counts from 1.
 * @type {(execution: Execution, index: number) => import("./types.mjs").State}
 */
export const stepState = ({ number }, index) => ({ view: "steps", execution: String(number), step: String(index + 1) });
