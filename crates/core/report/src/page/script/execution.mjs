// The view of one execution, beside the chain that it is part of.

import { go, link, presentState } from "./address.mjs";
import { treeOf } from "./chain.mjs";
import { element, refill, reveal, withAttributes } from "./dom.mjs";
import { accountNames, chainOf, detailOf, executions, isCall, numbered } from "./executions.mjs";
import { visible } from "./format.mjs";
import { outcomeCards } from "./outcome.mjs";
import { sidePane } from "./panes.mjs";
import { troubledStep } from "./places.mjs";
import { stepState, stepsOf, whyNoSteps } from "./steps.mjs";
import { groupName } from "./test.mjs";
import { actionsCard, messageCard, moneyCard, storageCard } from "./transaction.mjs";
import { icon, nothing } from "./widgets.mjs";

/** @import { Opened } from "./places.mjs" */
/** @import { Child, Execution, State, View } from "./types.mjs" */

/**
 * The latest, which the views of an execution and of its steps share.
 * @type {{execution: Execution, opened: Promise<Opened>} | undefined}
 */
let latestOpened;

/** Inflates all that the page has of an execution. @type {(execution: Execution) => Promise<Opened>} */
export function openExecution(execution) {
  if (latestOpened?.execution !== execution) {
    const parts = Promise.all([detailOf(execution), stepsOf(execution)]);
    const opened = parts.then(([detail, steps]) => ({
      execution,
      detail,
      steps,
      names: accountNames(execution, detail),
    }));
    latestOpened = { execution, opened };
  }
  return latestOpened.opened;
}

/** The address of an execution's place in its chain. @type {(execution: Execution) => State} */
export const chainState = (execution) => ({ ...chainOf(execution).group.state, chain: String(execution.number) });

/** The way back to an execution's test or chain. @type {(execution: Execution) => Child} */
export function groupCrumb(execution) {
  const { group } = chainOf(execution);
  const label = group.test ? visible(groupName(group)) : "Its chain";
  return !isCall && link(chainState(execution), "crumbs", icon("back"), element("span", "", label));
}

/** @type {(opened: Opened) => Child[]} */
function executionContents(opened) {
  const { execution, detail, steps } = opened;
  const title = element("h2", "", !isCall && element("span", "ordinal", String(execution.number)), execution.title);
  const start = steps && link(stepState(execution, 0), "button", "Step from the start");
  const hashes = Object.entries({ account: execution.account.address, transaction: detail.run.transaction_hash });
  const terms = hashes.flatMap(([name, hash]) =>
    hash ? [element("dt", "", name), element("dd", "", element("code", "", hash))] : [],
  );
  const columns = [
    [messageCard(opened), actionsCard(opened)],
    [storageCard(opened), moneyCard(opened)],
  ];
  return [
    groupCrumb(execution),
    element("div", "sheet-head", title, start),
    !steps && execution.exit_code !== null && element("p", "no-steps faint", whyNoSteps(execution)),
    ...outcomeCards(opened),
    element(
      "div",
      "columns",
      columns.map((cards) => element("div", "", ...cards)),
    ),
    element("dl", "terms hashes", terms),
  ];
}

/** @implements {View} */
export class ExecutionView {
  #chain = withAttributes(element("nav", "chain-pane wide"), { "aria-label": "Chain" });
  #sheet = element("section", "sheet");
  /** @type {Opened | undefined} */
  #opened;

  /** @type {View["keys"]} */
  keys = {
    j: () => this.#move(1),
    k: () => this.#move(-1),
    s: () => this.#opened?.steps && go(stepState(this.#opened.execution, Math.max(troubledStep(this.#opened), 0))),
    e: () => this.#opened && !isCall && go(chainState(this.#opened.execution)),
  };

  constructor() {
    const options = { name: "chain", width: Math.min(0.25 * innerWidth, 400), isOpen: !isCall };
    this.element = element("div", "panes", sidePane(this.#chain, { ...options, side: "left" }).parts, this.#sheet);
  }

  /** @param {State} state */
  async show(state) {
    const execution = state.execution ? numbered.get(Number(state.execution)) : executions[0];
    if (execution && execution === this.#opened?.execution) return;
    const opened = execution && (await openExecution(execution));
    // The user may have gone on while it was inflated.
    if (presentState() !== state) return;
    this.#opened = opened;
    refill(this.#chain, execution && [element("h4", "", "Chain"), treeOf(chainOf(execution))]);
    if (!opened) return refill(this.#sheet, nothing(`This report has no execution ${state.execution}.`));

    const links = [...this.#chain.querySelectorAll("a")];
    const current = links.filter((it) => Number(it.dataset.execution) === execution.number);
    for (const it of links)
      withAttributes(it, { "aria-current": it === current[0], tabindex: it === current[0] ? 0 : -1 });
    reveal(this.#chain, current);
    refill(this.#sheet, ...executionContents(opened));
    this.#sheet.scrollTop = 0;
  }

  /** Goes to a neighbour in the chain's tree. @param {1 | -1} direction */
  #move(direction) {
    const links = [...this.#chain.querySelectorAll("a")];
    links[links.findIndex((it) => it.ariaCurrent === "true") + direction]?.click();
  }
}
