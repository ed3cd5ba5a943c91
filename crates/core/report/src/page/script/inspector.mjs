// What is known of the selected line: its hits, its cost, its branches and the tests that reach it.

import { link } from "./address.mjs";
import { hasPack } from "./data.mjs";
import { element } from "./dom.mjs";
import { costText, counted, figure } from "./format.mjs";
import { hitsText } from "./hits.mjs";

/** @import { LineFacts } from "./hits.mjs" */
/** @import { Child, Decision, Figures } from "./types.mjs" */

/** A longer list of tests starts closed. */
const FEW_TESTS = 6;
const UNPLACED = "Unplaced: the map cannot tell how often it ran.";
const UNOBSERVED = "Not observed: a get method may have run it.";

/** @type {(decision: Decision) => HTMLElement} */
function decisionChips({ construct, arms }) {
  const chips = arms.map(([name, hits]) =>
    element("span", hits ? "chip good" : "chip poor", `${name} `, element("b", "", figure(hits))),
  );
  return element("p", "decision", element("span", "faint", construct), chips);
}

/** @type {(run: Figures, reaching: number[]) => Child} */
function reachingTests(run, reaching) {
  if (!reaching.length) return null;
  const indices = new Map(run.tests.map((test, index) => [test.title, index]));
  let outside = 0;
  const items = reaching.map((test) => {
    const [title, index] = [run.reaching[test], indices.get(run.reaching[test])];
    if (index !== undefined && run.tests[index].name === null) outside++;
    const canOpen = index !== undefined && hasPack("executions");
    return element("li", "", canOpen ? link({ view: "tests", test: String(index) }, "place", title) : title);
  });
  const label = `Reached by ${counted(items.length - outside, "test")}${outside ? ", and outside any test" : ""}`;
  const list = element("details", "", element("summary", "", label), element("ul", "", items));
  list.toggleAttribute("open", items.length <= FEW_TESTS);
  return list;
}

/**
 * @param {Figures} run
 * @param {LineFacts} facts
 * @param {number} ofInstructions The part of the line's cost that its instructions have.
 * @returns {Child[]}
 */
export function lineFacts(run, facts, ofInstructions) {
  const figures = Object.entries({
    hits: hitsText(facts),
    [run.unit]: figure(facts.own),
    overhead: figure(facts.overhead),
    "with calls": figure(facts.total),
  });
  const terms = figures.map(([name, it]) => it && element("div", "", element("dt", "", name), element("dd", "", it)));
  const elsewhere = facts.own + facts.overhead - ofInstructions;
  const split = [
    `Its instructions take ${costText(ofInstructions)}. `,
    `The other ${figure(elsewhere)} are taken by code that it calls and that has no lines here, such as the library.`,
  ];
  return [
    element("dl", "figures", terms),
    elsewhere > 0 && element("p", "faint split", split),
    facts.hits === null && element("p", "faint", facts.status === "unplaced" ? UNPLACED : UNOBSERVED),
    facts.decisions.map(decisionChips),
    reachingTests(run, facts.tests),
  ];
}
