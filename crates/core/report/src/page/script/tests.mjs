// The view of tests: a list with the red ones first, beside the one that is chosen. Without tests, it lists chains.

import { addressOf, go, link, presentState } from "./address.mjs";
import { element, phone, refill, reveal, withAttributes } from "./dom.mjs";
import { chainOf, groups, numbered, subjectOf, worstOf } from "./executions.mjs";
import { counted, figure, visible } from "./format.mjs";
import { sidePane } from "./panes.mjs";
import { searchFor } from "./search.mjs";
import { groupContents, groupName } from "./test.mjs";
import { icon, nothing } from "./widgets.mjs";

/** @import { Group } from "./executions.mjs" */
/** @import { Child, Execution, State, View } from "./types.mjs" */

/** A note has one line, which is full before so many characters. */
const NOTE_LENGTH = 200;

export const hasTests = groups.some(({ test }) => test);

/** @type {(group: Group) => boolean} */
const isRed = ({ test }) => test?.status === "failed";

/** What stands above a group in the list. @type {(group: Group) => string} */
const sectionOf = (group) => (isRed(group) ? "Failed" : (group.test?.file ?? (hasTests ? "Of no test" : "Chains")));

/** @type {(group: Group, found: Execution[]) => HTMLElement} */
function groupLink(group, found) {
  const worst = group.test ? undefined : worstOf(group.chains[0]);
  const status = group.test ? (group.test.status ?? "unknown") : worst ? "failed" : "passed";
  const count = group.chains.reduce((sum, chain) => sum + chain.members.length, 0);
  let note = isRed(group) ? group.test?.message?.slice(0, NOTE_LENGTH) : worst?.problem;
  if (found.length) {
    const more = found.length > 1 && `${figure(found.length - 1)} more`;
    note = [found[0].title, found[0].problem, more].filter(Boolean).join(" · ");
  }
  const name = element("span", "name", element("span", "spoken", `${status}: `), visible(groupName(group)));
  const size = withAttributes(element("small", "", figure(count)), { title: counted(count, "execution") });
  return link(group.state, `test ${status}`, icon(status), name, size, note && element("small", "note", visible(note)));
}

/** @type {() => Child} */
function verdicts() {
  const named = groups.flatMap(({ test }) => (test && test.name !== null ? [test] : []));
  /** @type {(status: string | null) => number} */
  const count = (status) => named.filter((test) => test.status === status).length;
  const outside = groups.filter(isRed).length - count("failed");
  return [
    count("failed") > 0 && element("span", "chip failed", `${figure(count("failed"))} failed`),
    outside > 0 && element("span", "chip failed", `${counted(outside, "failure")} outside any test`),
    count("passed") > 0 && element("span", "chip good", `${figure(count("passed"))} passed`),
    count(null) > 0 && element("span", "chip", `${figure(count(null))} without an outcome`),
  ];
}

/** @implements {View} */
export class TestsView {
  #search = withAttributes(document.createElement("input"), {
    type: "search",
    placeholder: "Test, contract, message or exit code",
    "aria-label": "Search",
  });
  #list = withAttributes(element("nav", "tests"), { "aria-label": hasTests ? "Tests" : "Chains" });
  #sheet = element("section", "sheet");
  /**
   * Those that the search finds, in the order of the list.
   * @type {Map<Group, {link: HTMLElement, found: Execution[]}>}
   */
  #listed = new Map();
  /** @type {string | undefined} */
  #query;
  /** @type {Group | undefined} */
  #group;
  /** The address that the sheet was drawn for. Coming back to it finds the same chains open. */
  #drawn = "";

  /** @type {View["keys"]} */
  keys = {
    "/": () => this.#search.select(),
    j: (event) => this.#move(1, event),
    k: (event) => this.#move(-1, event),
  };

  constructor() {
    const pane = element(
      "aside",
      "test-list",
      element("div", "finder", this.#search, element("p", "meta", verdicts())),
      this.#list,
    );
    const isOnlyChain = groups.length === 1 && !hasTests;
    const side =
      !isOnlyChain && sidePane(pane, { name: "list", side: "left", width: Math.min(0.28 * innerWidth, 400) });
    this.element = element("div", "panes listed", side && side.parts, this.#sheet);
    this.#search.oninput = () =>
      go({ view: "tests", q: this.#search.value, as: presentState().as }, Boolean(this.#query));
    pane.onkeydown = (event) => {
      const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (direction) this.#move(direction, event);
      else if (event.key === "Enter" && event.target === this.#search) this.#move(0, event);
    };
  }

  /** @param {State} state */
  show(state) {
    if (this.#query !== (state.q ?? "")) this.#showList(state.q ?? "");
    const member = numbered.get(Number(state.chain));
    const isNamed = Boolean(state.test || state.chain);
    const named = state.test ? groups[Number(state.test)] : member && chainOf(member).group;
    this.#group = isNamed ? named : this.#firstOfInterest();
    // A phone has room for the list or for the sheet.
    this.element.classList.toggle("has-choice", isNamed || (groups.length === 1 && !hasTests));

    const current = this.#group && this.#listed.get(this.#group);
    const [first] = this.#listed.values();
    for (const [group, { link }] of this.#listed) {
      // The list is one stop for Tab, and the arrows move in it.
      const isStop = link === (current ?? first).link;
      const href = addressOf({ ...group.state, q: state.q, as: state.as });
      withAttributes(link, { href, "aria-current": group === this.#group, tabindex: isStop ? 0 : -1 });
    }
    if (current) reveal(this.#list, [current.link]);
    if (this.#drawn !== addressOf(state))
      this.#showSheet(state, member && state.test ? [member] : (current?.found ?? []));
  }

  /** @param {string} query */
  #showList(query) {
    this.#query = query;
    if (this.#search.value !== query) this.#search.value = query;
    const search = searchFor(query);
    this.#listed.clear();
    const rows = [];
    let section;
    for (const group of [...groups.filter(isRed), ...groups.filter((it) => !isRed(it))]) {
      const found = search(group);
      if (!found) continue;
      if (section !== sectionOf(group))
        rows.push(element("h4", isRed(group) ? "poor" : "", (section = sectionOf(group))));
      const made = groupLink(group, found);
      this.#listed.set(group, { link: made, found });
      rows.push(made);
    }
    refill(this.#list, rows.length ? rows : nothing("Nothing matches."));
  }

  /** A red test, a chain that fails, or else the first that runs code of the user's. */
  #firstOfInterest() {
    const listed = [...this.#listed.keys()];
    if (this.#query) return listed[0];
    const failing = listed.find((group) => (hasTests ? isRed(group) : worstOf(group.chains[0])));
    /** @type {(group: Group) => boolean} */
    const runsOwnCode = ({ test, chains }) =>
      test?.name !== null && chains.some((chain) => subjectOf(chain).program !== null);
    return failing ?? listed.find(runsOwnCode) ?? listed[0];
  }

  /** @param {State} state @param {Execution[]} wanted */
  #showSheet(state, wanted) {
    this.#drawn = addressOf(state);
    const back =
      groups.length > 1 || hasTests ? link({ view: "tests", q: state.q }, "crumbs narrow", icon("back"), "All") : null;
    if (!this.#group)
      return refill(
        this.#sheet,
        back,
        (state.test || state.chain) && nothing("This report has no such test or chain."),
      );
    refill(this.#sheet, back, ...groupContents(this.#group, { ...this.#group.state, ...state }, wanted));
    this.#sheet.scrollTop = 0;
    reveal(this.#sheet, [...this.#sheet.querySelectorAll(".found")]);
  }

  /** @param {number} direction @param {KeyboardEvent} event */
  #move(direction, event) {
    event.preventDefault();
    const listed = [...this.#listed.keys()];
    const next = listed[(this.#group ? listed.indexOf(this.#group) : -1) + direction];
    if (!next) return;
    const { q, as } = presentState();
    go({ ...next.state, q, as }, event.repeat);
    if (!phone.matches) this.#listed.get(next)?.link.focus();
  }
}
