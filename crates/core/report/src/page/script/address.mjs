// The address, which says what the page shows: each view and step can be linked to, and Back undoes a move.

import { element, withAttributes } from "./dom.mjs";

/** @import { Child, State } from "./types.mjs" */

/** Browsers refuse to change the address more than about ten times a second. In milliseconds. */
const LEAST_INTERVAL = 150;

/** @type {() => State} */
const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

let present = readAddress();
let lastWritten = -Infinity;
/** The timer that will bring the address up to date. */
let overdue = 0;
/** @type {(state: State) => void} */
let listener = () => {};

/** What is empty is left out. @type {(state: State) => string} */
export const addressOf = (state) => `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;

/** @type {() => State} */
export const presentState = () => present;

/** @type {(state: State, classes: string, ...children: Child[]) => HTMLElement} */
export const link = (state, classes, ...children) =>
  withAttributes(element("a", classes, ...children), { href: addressOf(state) });

/** @type {(method: "pushState" | "replaceState") => void} */
function writeAddress(method) {
  clearTimeout(overdue);
  [overdue, lastWritten] = [0, performance.now()];
  history[method](null, "", addressOf(present));
}

/**
 * Shows a state. One that `replaces` is no stop for Back, as while a key is held or a slider is dragged.
 * @type {(state: State, replaces?: boolean) => void}
 */
export function go(state, replaces = false) {
  if (addressOf(state) === addressOf(present)) return;
  if (overdue && !replaces) writeAddress("replaceState");
  present = state;
  listener(state);
  if (!replaces) writeAddress("pushState");
  else if (performance.now() - lastWritten > LEAST_INTERVAL) writeAddress("replaceState");
  else overdue ||= window.setTimeout(() => writeAddress("replaceState"), LEAST_INTERVAL);
}

/** Calls `show` now, and with each new state. @type {(show: (state: State) => void) => void} */
export function followAddress(show) {
  listener = show;
  addEventListener("popstate", () => {
    clearTimeout(overdue);
    [overdue, present] = [0, readAddress()];
    show(present);
  });
  show(present);
}
