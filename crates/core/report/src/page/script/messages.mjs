// The messages of an execution that is stepped through: the one that it received, and the steps that send its own.

import { link } from "./address.mjs";
import { messageLabel } from "./chain.mjs";
import { element, withAttributes } from "./dom.mjs";
import { openExecution } from "./execution.mjs";
import { accountName, causeOf, effectsOf } from "./executions.mjs";
import { figure } from "./format.mjs";
import { hasSteps, stepOfOrigin, stepState } from "./steps.mjs";

/** @import { Opened } from "./places.mjs" */
/** @import { Step } from "./steps.mjs" */
/** @import { Child, Execution, State } from "./types.mjs" */
/**
 * @typedef {object} Sent
 * @property {Execution} receiver
 * @property {number} step That of the statement that sends it, or -1 if none does, as for a bounce.
 * @property {number} behind How many steps of the machine lie behind when it is sent. Calls may come between the two.
 */

/** How many of the messages sent are listed, from the next on. */
const LISTED_MESSAGES = 8;

/** @type {(opened: Opened) => Sent[]} */
export function sentBy({ execution, detail, steps }) {
  return effectsOf(execution).map((receiver) => {
    const origin = receiver.action === null ? null : detail.actions[receiver.action]?.origin;
    return { receiver, step: stepOfOrigin(steps, origin ?? null), behind: origin?.behind ?? Infinity };
  });
}

/** The one that is sent next from a step on, or else the last. @type {(sent: Sent[], now: Step) => Sent | undefined} */
export const nextSent = (sent, now) => sent.find(({ behind }) => behind >= now.behind) ?? sent.at(-1);

/** Its first step, or what it did if it has none. @type {(receiver: Execution) => State} */
export const receiverState = (receiver) =>
  hasSteps(receiver) ? stepState(receiver, 0) : { view: "execution", execution: String(receiver.number) };

/**
 * The step that sent an execution's message, or else its sender's last.
 * @type {(execution: Execution) => Promise<State | undefined>}
 */
export async function senderState(execution) {
  const cause = causeOf(execution);
  if (!cause || !hasSteps(cause)) return cause && receiverState(cause);
  const opened = await openExecution(cause);
  const step = sentBy(opened).find(({ receiver }) => receiver === execution)?.step ?? -1;
  return stepState(cause, step < 0 ? (opened.steps?.all.length ?? 1) - 1 : step);
}

/** @type {(sent: Sent[], now: Step, index: number) => Child} */
export function sentRows(sent, now, index) {
  const next = nextSent(sent, now);
  const start = next ? Math.max(Math.min(sent.indexOf(next), sent.length - LISTED_MESSAGES), 0) : 0;
  const rows = sent.slice(start, start + LISTED_MESSAGES).map(({ receiver, step }) => {
    const label = partyLabel("to", receiver.account, receiver);
    const made = link(
      receiverState(receiver),
      "moment sent",
      label,
      element("small", "", step >= 0 && `step ${figure(step + 1)}`),
    );
    return withAttributes(made, { "aria-current": step === index, "data-key": `sent ${receiver.number}` });
  });
  if (rows.length < sent.length) rows.push(element("p", "nothing", `And ${figure(sent.length - rows.length)} more.`));
  return rows;
}

/**
 * A message with the account at its other end.
 * @type {(direction: "from" | "to", account: Execution["account"], receiver: Execution) => HTMLElement}
 */
export const partyLabel = (direction, account, receiver) =>
  element(
    "span",
    "label",
    element("span", "faint", direction),
    element("span", "account", accountName(account)),
    messageLabel(receiver),
  );
