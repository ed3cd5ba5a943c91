// The page: its tabs, and the view that its address names.

import { addressOf, followAddress, link } from "./address.mjs";
import { costTitle, costView, functionsView } from "./costs.mjs";
import { coverageView } from "./coverage.mjs";
import { hasPack, run } from "./data.mjs";
import { StepsView } from "./debugger.mjs";
import { element, withAttributes } from "./dom.mjs";
import { ExecutionView } from "./execution.mjs";
import { executions, groups, isCall } from "./executions.mjs";
import { flameView } from "./flame.mjs";
import { pageHeader } from "./header.mjs";
import { listenToKeys } from "./keys.mjs";
import { SourceView } from "./source.mjs";
import { TestsView, hasTests } from "./tests.mjs";
import { nothing } from "./widgets.mjs";

/** @import { State, View } from "./types.mjs" */
/** @typedef {[label: string, views: Record<string, () => View>]} Tab Its first view is the one that it opens on. */

/** @type {() => Tab[]} */
function tabsOfPage() {
  /** @type {Tab[]} */
  const all = [];
  if (hasPack("executions")) {
    const [tests, execution] = [() => new TestsView(), () => new ExecutionView()];
    if (isCall) all.push(["Run", { execution }]);
    else all.push([hasTests ? "Tests" : groups.length === 1 ? "Chain" : "Chains", { tests, execution }]);
    if (executions.length) all.push(["Steps", { steps: () => new StepsView() }]);
  }
  all.push(["Source", { source: () => new SourceView() }]);
  const figures = run;
  if (!figures) return all;
  const costs = {
    cost: () => costView(figures),
    functions: () => functionsView(figures),
    "flame graph": () => flameView(figures),
  };
  return [...all, ["Coverage", { coverage: () => coverageView(figures) }], [costTitle(figures), costs]];
}

const tabs = tabsOfPage().map(([label, views]) => ({ views, link: link({ view: Object.keys(views)[0] }, "", label) }));
const stage = element("main", "");
/** Each is made when it is first shown, and then kept as the user left it. @type {Map<string, View>} */
const madeViews = new Map();
/** @type {View | undefined} */
let presentView;

/** @type {(name: string) => View} */
function viewNamed(name) {
  const known = madeViews.get(name);
  if (known) return known;
  const make = tabs.find(({ views }) => Object.hasOwn(views, name))?.views[name];
  const view = make?.() ?? { element: nothing(`This report has no view "${name}".`), show() {} };
  view.element.classList.add("view");
  stage.append(withAttributes(view.element, { tabindex: -1 }));
  madeViews.set(name, view);
  return view;
}

/** @type {(state: State) => Promise<void>} */
async function showState(state) {
  const name = state.view ?? (state.file ? "source" : Object.keys(tabs[0].views)[0]);
  for (const tab of tabs) {
    const isCurrent = Object.hasOwn(tab.views, name);
    withAttributes(tab.link, { "aria-current": isCurrent });
    // A tab leads back to where it was left.
    if (isCurrent) withAttributes(tab.link, { href: addressOf(state.file ? state : { view: name, ...state }) });
  }
  const hadFocus = stage.contains(document.activeElement);
  const view = (presentView = viewNamed(name));
  for (const other of madeViews.values()) other.element.hidden = other !== view;
  stage.ariaBusy = "true";
  await view.show(state);
  if (view !== presentView) return;
  stage.ariaBusy = "false";
  // The link that led here may be gone, and Tab would then start over at the top of the page.
  if (hadFocus && !view.element.contains(document.activeElement)) view.element.focus({ preventScroll: true });
}

document.body.append(pageHeader(tabs.map((tab) => tab.link)), stage);
listenToKeys(() => presentView);
followAddress(showState);
