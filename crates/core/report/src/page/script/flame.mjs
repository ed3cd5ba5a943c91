// The flame graph. The frame that it is zoomed to is in the address, so Back zooms out.

import { link } from "./address.mjs";
import { costHead } from "./costs.mjs";
import { element, refill, withAttributes } from "./dom.mjs";
import { costText, figure, share } from "./format.mjs";
import { placeLink } from "./widgets.mjs";

/** @import { CallCost, Figures, State, View } from "./types.mjs" */
/** @typedef {CallCost & {start: number, index: number}} Flame */

/** The caption follows the mouse only once that has rested so many milliseconds, so its link can be reached. */
const REST = 120;
/** Narrower frames are left out, and have no name. As parts of the width. */
const THINNEST = 0.0005;
const NARROW = 0.02;
const FRAME_KINDS = { function: "called", inlined: "inlined", library: "standard library", overhead: "overhead" };

/** The calls in preorder, under one for the whole run. @type {(run: Figures) => Flame[]} */
function layOut({ calls, total }) {
  /** @type {CallCost} */
  const all = { name: "all", kind: "program", depth: -1, file: null, line: null, self: 0, total };
  /** Where the next child starts, at each depth. */
  const next = [0];
  return [all, ...calls].map((call, index) => {
    const start = next[call.depth + 1];
    next.splice(call.depth + 1, 2, start + call.total, start);
    return { ...call, start, index };
  });
}

/**
 * Where an arrow key leads among the frames that are drawn.
 * @type {(drawn: Flame[], from: Flame, key: string) => Flame | undefined}
 */
function neighbour(drawn, from, key) {
  const [before, after] = [drawn.filter((it) => it.index < from.index), drawn.filter((it) => it.index > from.index)];
  if (key === "ArrowUp") return before.findLast((it) => it.depth < from.depth);
  if (key === "ArrowDown") return after[0]?.depth > from.depth ? after[0] : undefined;
  if (key === "ArrowLeft") return before.findLast((it) => it.depth === from.depth);
  if (key === "ArrowRight") return after.find((it) => it.depth === from.depth);
  return undefined;
}

/** @type {(run: Figures) => View} */
export function flameView(run) {
  const frames = layOut(run);
  const depth = frames.reduce((most, it) => Math.max(most, it.depth + 2), 0);
  const [graph, caption] = [withAttributes(element("div", "flame"), { "--depth": depth }), element("p", "caption")];
  let resting = 0;
  /** @type {(frame: Flame) => void} */
  const describe = (frame) => {
    const figures = `${costText(frame.total)}, ${share(frame.total, run.total)} of all; its own ${figure(frame.self)}`;
    refill(caption, element("code", "", frame.name), element("span", "faint", figures), placeLink(frame));
  };
  graph.onmouseleave = () => clearTimeout(resting);

  /** @type {(state: State) => void} */
  const show = (state) => {
    const focus = frames[Number(state.frame)] ?? frames[0];
    /** @type {Map<Flame, HTMLElement>} */
    const boxes = new Map();
    for (const frame of frames) {
      const left = Math.max((frame.start - focus.start) / focus.total, 0);
      const width = Math.min((frame.start + frame.total - focus.start) / focus.total, 1) - left;
      if (!(width > THINNEST)) continue;
      const look = frame.depth < focus.depth ? "above" : width < NARROW ? "narrow" : "";
      const box = link(
        { view: "flame graph", frame: String(frame.index) },
        `frame is-${frame.kind} ${look}`,
        frame.name,
      );
      Object.assign(box.style, { left: `${100 * left}%`, width: `${100 * width}%` });
      withAttributes(box, { "--depth": frame.depth + 1, tabindex: frame === focus ? 0 : -1, "data-key": frame.index });
      box.onfocus = () => describe(frame);
      box.onmousemove = () => {
        clearTimeout(resting);
        resting = window.setTimeout(() => describe(frame), REST);
      };
      box.onkeydown = (event) => {
        const next = neighbour([...boxes.keys()], frame, event.key);
        if (!next) return;
        event.preventDefault();
        boxes.get(next)?.focus();
      };
      boxes.set(frame, box);
    }
    refill(graph, [...boxes.values()]);
    describe(focus);
  };
  const kinds = Object.entries(FRAME_KINDS).map(([kind, label]) =>
    element("span", "", element("i", `is-${kind}`), label),
  );
  const legend = element("p", "legend", kinds, "Select a frame to zoom in.");
  return { element: element("section", "sheet full", costHead(run, "flame graph"), legend, caption, graph), show };
}
