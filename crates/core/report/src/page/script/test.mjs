// One test: why it failed, and each chain of messages that it ran.

import { balancesOf } from "./balances.mjs";
import { fitsLanes, messageLabel, sequenceOf, treeOf } from "./chain.mjs";
import { element, phone } from "./dom.mjs";
import { accountName, subjectOf, testName, worstOf } from "./executions.mjs";
import { counted, visible } from "./format.mjs";
import { choiceOf, nothing } from "./widgets.mjs";

/** @import { Chain, Group } from "./executions.mjs" */
/** @import { Child, Execution, State, Test } from "./types.mjs" */

/** How many of a test's last chains start open, and how many of those that a search found. */
const OPEN_CHAINS = 3;
const STAGES = new Map([
  ["set-up", "Set-up"],
  ["body", "Test"],
  ["tear-down", "Tear-down"],
]);

/** @type {(group: Group) => string} */
export const groupName = ({ test, chains }) => (test ? testName(test) : subjectOf(chains[0]).title);

/** @type {(chain: Chain, isOpen: boolean, draw: (chain: Chain) => Child[]) => HTMLElement} */
function chainCard(chain, isOpen, draw) {
  const [subject, worst] = [subjectOf(chain), worstOf(chain)];
  const summary = element(
    "summary",
    "",
    element("span", "label", element("span", "account", accountName(subject.account)), messageLabel(subject)),
    worst && element("span", `chip ${worst.status}`, worst.problem),
    element("span", "faint wide", counted(chain.members.length, "transaction")),
  );
  const made = element("details", "card chain", summary);
  // A test may have hundreds of chains, so each is drawn when it is first opened.
  const fill = () => made.childElementCount === 1 && made.append(element("div", "", ...draw(chain)));
  made.addEventListener("toggle", fill);
  if (made.toggleAttribute("open", isOpen)) fill();
  return made;
}

/** @type {(test: Test) => Child[]} */
function testFacts({ file, line, status, message }) {
  const verdict = status && element("span", status === "failed" ? "chip failed" : "chip good", status);
  const place = element("code", "faint", status === "failed" && line ? `${file}:${line}` : file);
  return [
    element("p", "meta", verdict, place),
    message && element("pre", "failure-message", visible(message.replaceAll("\r\n", "\n").trim())),
  ];
}

/** Which part of its test a chain is of. @type {(group: Group, chain: Chain) => string} */
function partOf({ test }, { first: { stage, retry } }) {
  const name = (test?.name && STAGES.get(stage ?? "")) || "";
  return name && retry ? `${name}, attempt ${retry + 1}` : name;
}

/**
 * @param {Group} group
 * @param {State} state
 * @param {Execution[]} wanted The executions to mark, whose chains start open.
 * @returns {Child[]}
 */
export function groupContents(group, state, wanted) {
  const isTree = state.as ? state.as === "tree" : phone.matches;
  const marked = new Set(wanted.map(({ number }) => number));
  /** @type {(picture: HTMLElement) => HTMLElement} */
  const mark = (picture) => {
    for (const it of picture.querySelectorAll("a"))
      it.classList.toggle("found", marked.has(Number(it.dataset.execution)));
    return picture;
  };
  /** @type {(chain: Chain) => Child[]} */
  const draw = (chain) => [mark(!isTree && fitsLanes(chain) ? sequenceOf(chain) : treeOf(chain)), balancesOf(chain)];

  // A get method, or a test's wallet coming into being, is only a line.
  /** @type {(chain: Chain) => boolean} */
  const isLine = ({ first, members }) =>
    members.length === 1 && (first.kind === "get" || (first.program === null && Boolean(group.test)));
  const drawn = group.chains.filter((chain) => !isLine(chain));
  const ofBody = drawn.filter(({ first }) => first.stage !== "set-up");
  const found = drawn.filter(({ members }) => members.some(({ number }) => marked.has(number)));
  const own = ofBody.length ? ofBody : drawn;
  // Why a test is red is most often in its last chain, or in the last one that went wrong.
  const telling = group.test?.status === "failed" ? [own.findLast(worstOf), own.at(-1)] : own.slice(-OPEN_CHAINS);
  const open = new Set(found.length ? found.slice(0, OPEN_CHAINS) : telling);

  const parts = group.chains.map((chain) => partOf(group, chain));
  const hasParts = parts.some((part) => part !== "Test");
  const cards = group.chains.flatMap((chain, index) => [
    hasParts && parts[index] && parts[index] !== parts[index - 1] && element("h4", "stage", parts[index]),
    isLine(chain) ? element("div", "card single", mark(treeOf(chain))) : chainCard(chain, open.has(chain), draw),
  ]);
  const choice = choiceOf([
    ["Sequence", { ...state, as: "sequence" }, !isTree],
    ["Tree", { ...state, as: "tree" }, isTree],
  ]);
  return [
    element("div", "sheet-head", element("h2", "", visible(groupName(group))), drawn.some(fitsLanes) && choice),
    ...(group.test ? testFacts(group.test) : []),
    cards.length ? cards : nothing("It ran no transaction and no get method."),
  ];
}
