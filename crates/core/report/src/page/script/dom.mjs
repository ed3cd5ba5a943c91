// Making and scrolling elements. Names, source and values reach the page as text nodes alone: nothing is ever parsed.

/** @import { Child } from "./types.mjs" */

/** @type {(parent: Element, children: Child[]) => void} */
function appendAll(parent, children) {
  for (const child of children.flat()) if (child) parent.append(child);
}

/** @type {(tag: string, classes: string, ...children: Child[]) => HTMLElement} */
export function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  if (classes) made.className = classes;
  appendAll(made, children);
  return made;
}

/**
 * A name that starts with `--` is a property for the style.
 * @template {Element & ElementCSSInlineStyle} E
 * @param {E} target
 * @param {Record<string, string | number | boolean>} attributes
 */
export function withAttributes(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("--")) target.style.setProperty(name, String(value));
    else target.setAttribute(name, String(value));
  }
  return target;
}

/** @type {(classes: string, title: string, onclick: () => void, ...children: Child[]) => HTMLElement} */
export function button(classes, title, onclick, ...children) {
  const made = withAttributes(element("button", classes, ...children), { title, "aria-label": title });
  made.onclick = onclick;
  return made;
}

/**
 * Replaces an element's children. If one had the focus, the new one with the same `data-key` gets it.
 * @type {(parent: HTMLElement, ...children: Child[]) => void}
 */
export function refill(parent, ...children) {
  const key = parent.contains(document.activeElement) ? document.activeElement?.getAttribute("data-key") : null;
  parent.replaceChildren();
  appendAll(parent, children);
  const heir = key ? parent.querySelector(`[data-key="${CSS.escape(key)}"]`) : null;
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/**
 * Gives a class to these elements, and to no other in `root`.
 * @type {(root: Element, name: string, chosen: Element[]) => void}
 */
export function markOnly(root, name, chosen) {
  root.querySelectorAll(`.${name}`).forEach((it) => it.classList.remove(name));
  chosen.forEach((it) => it.classList.add(name));
}

/**
 * The nearest element around an event's target that matches.
 * @type {(event: Event, selector: string) => HTMLElement | null}
 */
export const targetOf = ({ target }, selector) => (target instanceof Element ? target.closest(selector) : null);

/**
 * Scrolls to the first of `items`, unless one is in view with so many pixels around it.
 * @type {(pane: HTMLElement, items: Element[], margin?: number) => void}
 */
export function reveal(pane, items, margin = 0) {
  if (!items.length) return;
  // The padding is what a heading that sticks covers.
  const covered = parseFloat(getComputedStyle(pane).scrollPaddingTop) || 0;
  const top = pane.getBoundingClientRect().top + covered;
  const height = pane.clientHeight - covered;
  const boxes = items.map((item) => item.getBoundingClientRect());
  if (boxes.some((box) => box.top >= top + margin && box.bottom <= top + height - margin)) return;
  pane.scrollTop += boxes[0].top - top - Math.max(height - boxes[0].height, 0) / 3;
}

/** Whether the page is laid out for a phone. The style has the same width. */
export const phone = matchMedia("(max-width: 720px)");
