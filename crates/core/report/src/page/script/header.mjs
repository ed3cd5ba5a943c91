// What is above every view: the run's name, the tabs, its totals, and what must be said of its figures.

import { caveats, programs, run } from "./data.mjs";
import { button, element, withAttributes } from "./dom.mjs";
import { isPatched } from "./executions.mjs";
import { costText, counted } from "./format.mjs";
import { showHelp } from "./keys.mjs";
import { stepsLeftOut } from "./steps.mjs";
import { coverageTile, icon } from "./widgets.mjs";

/** @import { Child, Figures } from "./types.mjs" */

const THEME_KEY = "stackmark-theme";
const PATCHED = "This run is patched: the recorded messages ran on edited code, and the tests did not run again.";

/** A host that shows the page in a sandbox refuses it any storage. @type {(use: (storage: Storage) => void) => void} */
function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    // The theme then lasts until the page is closed.
  }
}

function themeButton() {
  const { style } = document.documentElement;
  withStorage((storage) => (style.colorScheme = storage.getItem(THEME_KEY) ?? ""));
  const toggle = () => {
    const isDark = style.colorScheme
      ? style.colorScheme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = isDark ? "light" : "dark";
    withStorage((storage) => storage.setItem(THEME_KEY, style.colorScheme));
  };
  return button("tool theme", "Switch between light and dark", toggle, icon("theme"));
}

/** @type {(run: Figures) => HTMLElement} */
function totalsOf({ summary, total, executions, tests }) {
  const named = tests.filter(({ name }) => name !== null).length;
  const extent = counted(executions, "execution") + (named ? ` in ${counted(named, "test")}` : "");
  const cost = element("div", "tile", element("b", "", costText(total)), element("span", "faint", extent));
  return element(
    "div",
    "totals",
    Object.entries(summary).map(([name, ratio]) => coverageTile(name, ratio)),
    cost,
  );
}

/** @type {() => Child[]} */
function cautions() {
  const notes = [...caveats, ...(programs.some((it) => it.approximate) ? ["Some lines are approximate."] : [])];
  const leftOut = stepsLeftOut();
  const [first, ...more] = notes;
  const list = element(
    "details",
    "caveats",
    element("summary", "", first),
    more.map((it) => element("p", "", it)),
  );
  return [
    isPatched && element("p", "patched", PATCHED),
    run?.gap && element("p", "gap", `Only a part of the run is here: ${run.gap}.`),
    leftOut && element("p", "caveats left-out", leftOut),
    first && (more.length ? list : element("p", "caveats", first)),
  ];
}

/** @type {(tabs: HTMLElement[]) => HTMLElement} */
export function pageHeader(tabs) {
  const title =
    programs.length <= 2 ? programs.map((it) => it.name).join(", ") || "Report" : counted(programs.length, "program");
  document.title = `${title} · Stackmark`;
  const name = withAttributes(element("h1", "", title), { title });
  const bar = element(
    "div",
    "masthead",
    element("div", "identity", element("small", "", "Stackmark"), name),
    tabs.length > 1 && withAttributes(element("nav", "tabs", tabs), { "aria-label": "Views" }),
    run ? totalsOf(run) : element("div", "totals", element("code", "faint", programs[0]?.hash)),
    element("div", "tools", button("tool wide", "Keys (?)", showHelp, icon("keys")), themeButton()),
  );
  return element("header", "", bar, ...cautions());
}
