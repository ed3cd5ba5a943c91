// The buttons and the slider that move through an execution's steps.

import { button, element, refill, withAttributes } from "./dom.mjs";
import { costText, figure } from "./format.mjs";
import { icon } from "./widgets.mjs";

/** @import { Direction, Motion } from "./motions.mjs" */
/** @import { Moment } from "./state.mjs" */

/**
 * Each motion with its key, which is the terminal's, and its name. Shift turns it backwards.
 * @type {[Motion, string, string][]}
 */
export const MOTIONS = [
  ["in", "s", "In"],
  ["over", "n", "Over"],
  ["out", "o", "Out"],
  ["continue", "c", "Run"],
];
/** More marks than this would only make the slider a solid bar. */
const MOST_TICKS = 100;

export class Controls {
  #slider = withAttributes(document.createElement("input"), { type: "range", min: 1, "aria-label": "Step" });
  #ticks = element("div", "ticks");
  #position = element("span", "position");
  /** @type {Moment["steps"] | undefined} */
  #steps;

  /**
   * @param {(motion: Motion, direction: Direction) => void} move
   * @param {(index: number, goesOn: boolean) => void} seek Hears also whether the slider is still in the same drag.
   */
  constructor(move, seek) {
    const backwards = MOTIONS.toReversed().map(([motion, key, name]) => {
      const title = `${motion === "continue" ? "Run" : `Step ${motion}`} backwards (${key.toUpperCase()})`;
      const parts = [icon(motion === "continue" ? "first" : "back"), name, element("kbd", "", key.toUpperCase())];
      return button(`back-${motion}`, title, () => move(motion, -1), parts);
    });
    const forwards = MOTIONS.map(([motion, key, name]) => {
      const title = `${motion === "continue" ? "Run to a breakpoint or the end" : `Step ${motion}`} (${key})`;
      const parts = [element("kbd", "", key), name, icon(motion === "continue" ? "last" : "forward")];
      return button(`forward-${motion}`, title, () => move(motion, 1), parts);
    });
    let isDragged = false;
    this.#slider.oninput = () => {
      seek(this.#slider.valueAsNumber - 1, isDragged);
      isDragged = true;
    };
    for (const type of ["pointerdown", "blur"]) this.#slider.addEventListener(type, () => (isDragged = false));
    const buttons = element("div", "motions", element("div", "group", backwards), element("div", "group", forwards));
    this.element = element(
      "div",
      "controls",
      buttons,
      element("div", "slider", this.#ticks, this.#slider),
      this.#position,
    );
  }

  /** @param {Moment} moment */
  show({ steps, sent, index, step }) {
    const count = steps.all.length;
    /** @type {(index: number) => number} */
    const along = (at) => at / Math.max(count - 1, 1);
    if (steps !== this.#steps) {
      this.#steps = steps;
      /** @type {(kind: string, at: number) => HTMLElement} */
      const tick = (kind, at) => withAttributes(element("i", kind), { "--along": along(at) });
      const throws = steps.all.flatMap(({ exception, kind }, at) => (exception ? [{ kind, at }] : []));
      const sends = sent.filter((it) => it.step >= 0).slice(0, MOST_TICKS);
      refill(
        this.#ticks,
        sends.map((it) => tick("sends", it.step)),
        throws.slice(-MOST_TICKS).map((it) => tick(it.kind, it.at)),
      );
    }
    withAttributes(this.#slider, {
      max: count,
      "--along": along(index),
      "aria-valuetext": `step ${index + 1} of ${count}`,
    });
    this.#slider.value = String(index + 1);
    const place = element("b", "", `Step ${figure(index + 1)} of ${steps.isCut ? "the last " : ""}${figure(count)}`);
    refill(this.#position, place, element("small", "", `${costText(step.cost)} so far`));
  }
}
