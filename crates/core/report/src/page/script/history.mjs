// The values that one variable, or one field of it, has over the steps of its call.

import { link } from "./address.mjs";
import { files } from "./data.mjs";
import { element, withAttributes } from "./dom.mjs";
import { baseName, figure } from "./format.mjs";
import { stepState } from "./steps.mjs";
import { pathOf, withAccounts } from "./values.mjs";
import { nothing } from "./widgets.mjs";

/** @import { Step, Steps } from "./steps.mjs" */
/** @import { Child, Execution, State, Variable } from "./types.mjs" */
/** @typedef {{name: string, changes: {step: number, value: string}[]}} History */

/** How many values are listed on each side of the present one. */
const NEARBY_VALUES = 40;

/**
 * What a variable's path starts with. A global is of no call.
 * @type {(call: number | undefined, id: number) => string}
 */
export const variableKey = (call, id) => `${call ?? "global"}.${id}`;

/**
 * The variable at the start of a path and each field after it, as far as a step has them.
 * @type {(step: Step, path: string) => Variable[]}
 */
function follow(step, path) {
  const [key, ...fields] = path.split("/");
  const [call, id] = key.split(".");
  const locals = call === "global" ? step.globals() : step.frames.find((it) => it.call === Number(call))?.variables?.();
  const root = locals?.find((local) => local.id === Number(id))?.variable;
  const found = root ? [root] : [];
  for (const name of fields) {
    const field = found.at(-1)?.fields?.find((it) => pathOf("", it) === `/${name}`);
    if (!field) return [];
    found.push(field);
  }
  return found;
}

/** Each value that is known, at the first step that shows it. @type {(steps: Steps, path: string) => History} */
export function historyOf(steps, path) {
  /** @type {History} */
  const history = { name: "", changes: [] };
  for (const [index, step] of steps.all.entries()) {
    const found = follow(step, path);
    history.name ||= found.map(({ name }) => name).join(".");
    const value = found.at(-1)?.value;
    if (value && value !== history.changes.at(-1)?.value) history.changes.push({ step: index, value });
  }
  return history;
}

/**
 * The address of a step with a value's history, in the frame that has that value.
 * @type {(execution: Execution, steps: Steps, index: number, path: string) => State}
 */
export function watchState(execution, steps, index, path) {
  const { frames, own } = steps.all[index];
  const frame = frames.findIndex((it) => it !== own && path.startsWith(`${it.call}.`));
  return { ...stepState(execution, index), frame: frame < 0 ? "" : String(frame), watch: path };
}

/**
 * @param {History} history
 * @param {{steps: Steps, names: Map<string, string>, now: number, stateOf: (step: number) => State}} context
 * @returns {Child}
 */
export function historyRows({ changes }, { steps, names, now, stateOf }) {
  if (!changes.length) return nothing("It has no known value at any step.");
  const present = changes.findLastIndex(({ step }) => step <= now);
  const [start, end] = [Math.max(present - NEARBY_VALUES, 0), Math.min(present + NEARBY_VALUES + 1, changes.length)];
  /** @type {(index: number, ...children: Child[]) => HTMLElement} */
  const row = (index, ...children) => {
    const made = link(stateOf(changes[index].step), "moment", ...children);
    return withAttributes(made, { "aria-current": index === present, "data-key": index });
  };
  const rows = changes.slice(start, end).map(({ step, value }, index) => {
    const span = steps.all[step].own?.span;
    const place = element(
      "small",
      "",
      `step ${figure(step + 1)}`,
      span && ` · ${baseName(files[span[0]].name)}:${span[1]}`,
    );
    return row(start + index, element("code", "", withAccounts(value, names)), place);
  });
  if (start > 0) rows.unshift(row(start - 1, element("small", "", `${figure(start)} earlier`)));
  if (end < changes.length) rows.push(row(end, element("small", "", `${figure(changes.length - end)} later`)));
  return rows;
}
