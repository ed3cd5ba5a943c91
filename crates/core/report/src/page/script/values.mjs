// Values as a tree that opens. Their texts and states were made by Stackmark, and are only laid out here.

import { element, refill, targetOf, withAttributes } from "./dom.mjs";
import { visible } from "./format.mjs";

/** @import { Child, Variable } from "./types.mjs" */
/**
 * @typedef {object} Root A variable at the top of a tree.
 * @property {string} key What its path starts with. It has no `/`.
 * @property {Variable} variable
 * @property {Variable | null} [before] What it was a step ago, or null if it is new.
 */
/** @typedef {{path: string, level: number, variable: Variable, isChanged: boolean, isOpen: boolean}} Branch */

const ADDRESS = /(-?\d+:[0-9a-f]{64})/;
/** The name before a struct's fields. */
const RECORD = /^[^\s{"]+(?= \{ )/;
const STATES = new Map([
  [
    "last-seen",
    "The code no longer holds it. This is what it was when it last did, and nothing has assigned it since.",
  ],
  ["not-loaded", "A lazy field that the code has not loaded."],
  ["not-initialized", "Its class has not started to run its initializers."],
  ["optimized-out", "The code does not hold it here, so it is not known."],
]);

let trees = 0;

/**
 * Text in which the address of a known account reads as its name. The whole address stays, to be copied.
 * @type {(text: string, names: Map<string, string>) => Child}
 */
export function withAccounts(text, names) {
  return visible(text)
    .split(ADDRESS)
    .map((part) => {
      const name = names.get(part);
      if (!name) return part;
      return withAttributes(element("span", "address", element("span", "", part)), { "data-name": name, title: part });
    });
}

/** The path of a field. @type {(parent: string, field: Variable) => string} */
export const pathOf = (parent, field) => `${parent}/${encodeURIComponent(field.name)}`;

/** A variable's value, or why it has none. @type {(variable: Variable, names: Map<string, string>) => Child} */
export function valueCells({ value, state }, names) {
  const tag =
    state !== "live" && withAttributes(element("span", "tag state", state), { title: STATES.get(state) ?? "" });
  if (value === null) return tag;
  const heading = RECORD.exec(value)?.[0];
  const parts = heading
    ? [heading, element("span", "fields", withAccounts(value.slice(heading.length), names))]
    : withAccounts(value, names);
  return [element("span", "value", parts), tag];
}

/** It is one stop for Tab. The arrows move in it, and open and close its values. */
export class ValueTree {
  #id = `tree-${++trees}`;
  /** The paths that the user has opened or closed. @type {Map<string, boolean>} */
  #opened = new Map();
  /** @type {Root[]} */
  #roots = [];
  /** @type {Branch[]} */
  #branches = [];
  /** @type {Map<string, string>} */
  #names = new Map();
  #onChoose;
  /** The path that the keyboard is on. */
  cursor = "";

  /** @param {string} label @param {(path: string) => void} [onChoose] Hears of a click or Enter on a value. */
  constructor(label, onChoose) {
    this.#onChoose = onChoose;
    this.element = withAttributes(element("div", "values"), { role: "tree", tabindex: 0, "aria-label": label });
    this.element.classList.toggle("chooses", Boolean(onChoose));
    this.element.onkeydown = (event) => this.#press(event);
    this.element.onclick = (event) => {
      const branch = this.#branches[Number(targetOf(event, ".variable")?.dataset.index)];
      if (!branch || document.getSelection()?.isCollapsed === false) return;
      this.cursor = branch.path;
      if (onChoose && !targetOf(event, ".twist")) onChoose(branch.path);
      else this.#opened.set(branch.path, !branch.isOpen);
      this.#draw();
    };
  }

  /** @param {Root[]} roots @param {Map<string, string>} names */
  show(roots, names) {
    [this.#roots, this.#names] = [roots, names];
    this.#draw();
    return this.element;
  }

  /** @param {string} path @param {number} level @param {Variable} variable @param {Variable | null} [before] */
  #add(path, level, variable, before) {
    const fields = variable.fields ?? [];
    const isOpen = fields.length > 0 && (this.#opened.get(path) ?? (level === 1 && RECORD.test(variable.value ?? "")));
    const isChanged = before !== undefined && variable.value !== null && variable.value !== before?.value;
    this.#branches.push({ path, level, variable, isChanged, isOpen });
    for (const field of isOpen ? fields : []) {
      const earlier = before && (before.fields?.find(({ name }) => name === field.name) ?? null);
      this.#add(pathOf(path, field), level + 1, field, earlier);
    }
  }

  #draw() {
    this.#branches = [];
    for (const { key, variable, before } of this.#roots) this.#add(key, 1, variable, before);
    refill(
      this.element,
      this.#branches.map((branch, index) => this.#row(branch, index)),
    );
    withAttributes(this.element, { "aria-activedescendant": `${this.#id}-${this.#place()}` });
  }

  /** @param {Branch} branch @param {number} index */
  #row({ path, level, variable, isChanged, isOpen }, index) {
    const name = element("span", "name", withAccounts(variable.name, this.#names));
    const type = withAttributes(element("span", "type", variable.type), { title: variable.type });
    const classes = `variable ${variable.state}${isChanged ? " changed" : ""}`;
    const row = element("div", classes, element("span", "twist"), name, valueCells(variable, this.#names), type);
    if (variable.fields?.length) withAttributes(row, { "aria-expanded": isOpen });
    return withAttributes(row, {
      id: `${this.#id}-${index}`,
      role: "treeitem",
      "aria-level": level,
      "aria-selected": path === this.cursor,
      "data-index": index,
      "--level": level,
    });
  }

  #place() {
    return this.#branches.findIndex(({ path }) => path === this.cursor);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.altKey || event.metaKey || event.ctrlKey) return;
    const place = this.#place();
    const branch = this.#branches[place];
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      const next = this.#branches[place < 0 ? 0 : place + (event.key === "ArrowDown" ? 1 : -1)];
      this.cursor = next?.path ?? this.cursor;
    } else if (branch && (event.key === "ArrowRight" || event.key === "ArrowLeft")) {
      const goesUp = event.key === "ArrowLeft" && !branch.isOpen && branch.level > 1;
      if (goesUp) this.cursor = branch.path.slice(0, branch.path.lastIndexOf("/"));
      else this.#opened.set(branch.path, event.key === "ArrowRight");
    } else if (branch && event.key === "Enter") {
      if (this.#onChoose) this.#onChoose(branch.path);
      else this.#opened.set(branch.path, !branch.isOpen);
    } else {
      return;
    }
    event.preventDefault();
    this.#draw();
    this.element.children[this.#place()]?.scrollIntoView({ block: "nearest" });
  }
}

/**
 * A tree of variables that do not change.
 * @type {(label: string, variables: Variable[], names: Map<string, string>) => Child}
 */
export function fixedValues(label, variables, names) {
  const roots = variables.map((variable, index) => ({ key: String(index), variable }));
  return roots.length > 0 && new ValueTree(label).show(roots, names);
}
