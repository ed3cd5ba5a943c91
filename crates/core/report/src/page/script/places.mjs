// The way from what an execution did to the line and the step that did it.

import { link } from "./address.mjs";
import { trimmedCode } from "./code.mjs";
import { files, programs } from "./data.mjs";
import { element } from "./dom.mjs";
import { baseName } from "./format.mjs";
import { stepOfOrigin, stepState } from "./steps.mjs";
import { placeLink } from "./widgets.mjs";

/** @import { Steps } from "./steps.mjs" */
/** @import { Child, Detail, Execution, Origin, Place, SourceFile } from "./types.mjs" */
/** @typedef {{execution: Execution, detail: Detail, steps: Steps | null, names: Map<string, string>}} Opened */

/**
 * Two programs may have different texts under one path.
 * @type {(execution: Execution, place: Place) => SourceFile | undefined}
 */
export function fileOfPlace({ program }, place) {
  const own = program === null ? [] : programs[program].files.map((index) => files[index]);
  return own.find(({ path }) => path === place.file);
}

/**
 * The line with its source, as a link to its step if the page has that.
 * @type {(opened: Opened, origin: Origin | null) => Child}
 */
export function originLink({ execution, steps }, origin) {
  const file = origin && fileOfPlace(execution, origin.place);
  if (!origin || !file) return null;
  const [{ line }, step] = [origin.place, stepOfOrigin(steps, origin)];
  const text = `${baseName(file.name)}:${line}`;
  const way = step < 0 ? placeLink({ file: file.name, line }) : link(stepState(execution, step), "place", text);
  return element("p", "origin", way, line !== null && trimmedCode(file, line));
}

/**
 * The step at which it failed, or at which it queued the action that was not carried out, or -1.
 * @type {(opened: Opened) => number}
 */
export function troubledStep({ detail, steps }) {
  const failure = steps?.all.findIndex(({ kind }) => kind === "failure") ?? -1;
  if (failure >= 0) return failure;
  const fates = detail.run.actions.map(({ fate }) => fate);
  const action = fates.includes("failed") ? fates.indexOf("failed") : fates.indexOf("skipped");
  return stepOfOrigin(steps, detail.actions[action]?.origin ?? null);
}
