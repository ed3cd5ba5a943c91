// A chain of messages as a picture: a sequence diagram with a lane for each account, or a tree.

import { link } from "./address.mjs";
import { element, withAttributes } from "./dom.mjs";
import { accountName, effectsOf, shortAddress } from "./executions.mjs";
import { amountText, costText } from "./format.mjs";

/** @import { Chain } from "./executions.mjs" */
/** @import { Account, Child, Execution } from "./types.mjs" */

/** A chain with more accounts is too wide for lanes. */
const MOST_LANES = 6;
/** Deeper messages of a tree are not indented further. */
const DEEPEST_HOP = 10;

/** The accounts of a chain, in the order in which they first take part. @type {(chain: Chain) => Account[]} */
export function accountsOf({ members }) {
  const all = members.flatMap(({ from, account }) => (from ? [from, account] : [account]));
  return [...new Map(all.map((account) => [account.address, account])).values()];
}

/** @type {(chain: Chain) => boolean} */
export const fitsLanes = (chain) => accountsOf(chain).length <= MOST_LANES;

/**
 * What the message is called and what it carries. Most are internal, which goes without saying.
 * @type {(execution: Execution) => Child}
 */
export function messageLabel({ title, message, value, patch }) {
  return [
    element("b", "message", message.replace(/^internal /, "")),
    title.endsWith(`: deploy, ${message}`) && element("span", "tag", "deploy"),
    (patch === "behaviour" || patch === "added") &&
      element("span", "tag differs", patch === "added" ? "new" : "changed"),
    value !== null && element("span", "amount", amountText(value)),
  ];
}

/**
 * One message, as a link to what its receiver did.
 * @type {(execution: Execution, ...children: Child[]) => HTMLElement}
 */
function hop(execution, ...children) {
  const { number, status, kind, problem, cost } = execution;
  const ending = element(
    "span",
    "ending",
    problem ? element("span", "problem", problem) : cost !== null && costText(cost),
  );
  const state = { view: "execution", execution: String(number) };
  const made = link(
    state,
    `hop ${status} kind-${kind}`,
    element("span", "ordinal", String(number)),
    ...children,
    ending,
  );
  return withAttributes(made, {
    "data-execution": number,
    "data-key": number,
    title: [execution.title, problem].filter(Boolean).join("\n"),
  });
}

/** @type {(chain: Chain) => HTMLElement} */
export function sequenceOf(chain) {
  const accounts = accountsOf(chain);
  /** @type {(account: Account) => number} */
  const laneOf = ({ address }) => accounts.findIndex((account) => account.address === address);
  const lanes = accounts.map((account) => {
    const lane = element("span", "lane", element("b", "", accountName(account)));
    if (account.name) lane.append(element("small", "", shortAddress(account.address)));
    return element("span", "", withAttributes(lane, { title: account.address }));
  });
  const hops = chain.members.map((execution) => {
    // A message from outside starts at the edge, half a lane before the first.
    const [from, to] = [execution.from ? laneOf(execution.from) : -0.5, laneOf(execution.account)];
    const arrow = element("span", `arrow ${from === to ? "loops" : from < to ? "rightwards" : "leftwards"}`);
    const sender = execution.from ? accountName(execution.from) : "outside";
    const parties = `${sender} to ${accountName(execution.account)}: `;
    const label = element("span", "label", element("span", "spoken", parties), messageLabel(execution));
    const track = element("span", "track", arrow, label, element("span", "dot"));
    return hop(
      execution,
      withAttributes(track, { "--left": Math.min(from, to), "--across": Math.abs(to - from), "--to": to }),
    );
  });
  const head = element(
    "div",
    "lanes",
    element("span", "ordinal"),
    element("span", "track", lanes),
    element("span", "ending"),
  );
  return withAttributes(element("div", "sequence", head, hops), { "--lanes": accounts.length });
}

/** Each message under the one that led to it. @type {(chain: Chain) => HTMLElement} */
export function treeOf({ first }) {
  const hops = [];
  /** A chain may be longer than the script's stack is deep. @type {[Execution, number][]} */
  const pending = [[first, 0]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [execution, depth] = next;
    const account = withAttributes(element("span", "account", accountName(execution.account)), {
      title: execution.account.address,
    });
    const label = element(
      "span",
      depth ? "label nested" : "label",
      element("span", "dot"),
      account,
      messageLabel(execution),
    );
    hops.push(withAttributes(hop(execution, label), { "--depth": Math.min(depth, DEEPEST_HOP) }));
    for (const effect of effectsOf(execution).toReversed()) pending.push([effect, depth + 1]);
  }
  return element("div", "tree", hops);
}
