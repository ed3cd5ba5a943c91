// The keyboard: which view hears a key, and the help that lists them.

import { hasPack, run } from "./data.mjs";
import { button, element, targetOf, withAttributes } from "./dom.mjs";
import { icon } from "./widgets.mjs";

/** @import { View } from "./types.mjs" */

/**
 * Each part of the help, whether the page has its view, and its keys.
 * @type {[string, boolean, [string, string][]][]}
 */
const HELP = [
  [
    "Steps",
    hasPack("executions"),
    [
      ["s n o c", "step in, over, out; run to a breakpoint"],
      ["S N O C", "the same, backwards"],
      ["j k", "select a line"],
      ["Enter", "go to its next visit; with Shift, the one before"],
      ["b", "set or remove a breakpoint on it"],
      ["w W", "show the selected value's history; go back in it"],
      ["m M", "follow the next message sent; return to the sender"],
      ["r e f", "restart; show the chain; choose a file"],
    ],
  ],
  [
    "Tests and transactions",
    hasPack("executions"),
    [
      ["/", "search"],
      ["j k", "the next or the previous one"],
      ["s e", "step through a transaction; show its chain"],
    ],
  ],
  [
    "Source",
    true,
    [
      ["j k", "select a line"],
      ...(run ? [/** @type {[string, string]} */ (["n N", "the next or the previous missed line"])] : []),
    ],
  ],
  [
    "Everywhere",
    true,
    [
      ["1 2 3", "go to a tab"],
      ["↑ ↓ ← →", "move in a list, a tree of values or the flame graph"],
      ["?", "show these keys"],
    ],
  ],
];

export function showHelp() {
  const dialog = withAttributes(document.createElement("dialog"), { "aria-label": "Keys" });
  dialog.append(
    element(
      "div",
      "bar",
      element("h2", "", "Keys"),
      button("tool", "Close", () => dialog.close(), icon("failed")),
    ),
  );
  for (const [title, , keys] of HELP.filter(([, isThere]) => isThere)) {
    const terms = keys.flatMap(([names, meaning]) => [
      element(
        "dt",
        "",
        names.split(" ").map((name) => element("kbd", "", name)),
      ),
      element("dd", "", meaning),
    ]);
    dialog.append(element("h4", "", title), element("dl", "terms", terms));
  }
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
}

/** @type {(presentView: () => View | undefined) => void} */
export function listenToKeys(presentView) {
  addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if (targetOf(event, "input[type=search], dialog")) return;
    // A link, a button or a pane that scrolls has its own use for Enter and the arrows.
    const takesArrows = event.target === document.body || targetOf(event, "[data-takes-arrows], .view:focus");
    if (event.key.length > 1 && !takesArrows) return;

    const tab = /^[1-9]$/.test(event.key) && document.querySelector(`.tabs a:nth-child(${event.key})`);
    const act =
      event.key === "?" ? showHelp : tab instanceof HTMLElement ? () => tab.click() : presentView()?.keys?.[event.key];
    if (!act) return;
    event.preventDefault();
    act(event);
  });
}
