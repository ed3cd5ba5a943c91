// A pane at the side of a view, which can be closed, and resized by the mouse or the keyboard.

import { button, element, withAttributes } from "./dom.mjs";
import { icon } from "./widgets.mjs";

/** In pixels. */
const NARROWEST = 160;
const RESIZE_STEP = 24;

/**
 * @param {HTMLElement} pane
 * @param {{name: string, side: "left" | "right", width: number, isOpen?: boolean}} options
 * @returns {{parts: HTMLElement[], toggle: HTMLElement}} The pane and its edge in order, and a button that closes it.
 */
export function sidePane(pane, { name, side, width, isOpen = true }) {
  const edge = withAttributes(element("div", "edge"), {
    role: "separator",
    tabindex: 0,
    "aria-orientation": "vertical",
    "aria-label": `Resize the ${name}`,
  });
  /** @type {(wanted: number) => void} */
  const resize = (wanted) => {
    const allowed = Math.round(Math.max(NARROWEST, Math.min(wanted, 0.7 * innerWidth)));
    withAttributes(pane, { "--width": `${allowed}px` });
    withAttributes(edge, { "aria-valuenow": allowed });
  };
  edge.onpointerdown = (event) => {
    event.preventDefault();
    edge.setPointerCapture(event.pointerId);
  };
  edge.onpointermove = ({ pointerId, clientX }) => {
    const box = pane.getBoundingClientRect();
    if (edge.hasPointerCapture(pointerId)) resize(side === "left" ? clientX - box.left : box.right - clientX);
  };
  edge.onkeydown = ({ key }) => {
    if (key !== "ArrowLeft" && key !== "ArrowRight") return;
    resize(pane.offsetWidth + ((key === "ArrowRight") === (side === "left") ? RESIZE_STEP : -RESIZE_STEP));
  };

  /** @type {(opens: boolean) => void} */
  const setOpen = (opens) => {
    pane.hidden = edge.hidden = !opens;
    withAttributes(toggle, { "aria-pressed": opens });
  };
  const toggle = button("tool", `Show or hide the ${name}`, () => setOpen(pane.hidden), icon(side));
  pane.classList.add("side");
  resize(width);
  setOpen(isOpen);
  return { parts: side === "left" ? [pane, edge] : [edge, pane], toggle };
}
