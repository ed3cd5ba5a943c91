// What a transaction received and did: its message, its storage as a difference, its actions and its money.

import { link } from "./address.mjs";
import { changeCell } from "./balances.mjs";
import { run } from "./data.mjs";
import { element } from "./dom.mjs";
import { causeOf, effectsOf } from "./executions.mjs";
import { allDigits, amountText } from "./format.mjs";
import { originLink } from "./places.mjs";
import { fixedValues, withAccounts } from "./values.mjs";
import { card, column, icon, nothing, table } from "./widgets.mjs";

/** @import { Opened } from "./places.mjs" */
/** @import { Child, Envelope, Execution } from "./types.mjs" */

/** The fees, in the order in which they are paid. */
const PHASES = ["import", "burned", "storage", "compute", "action", "bounce"];
const FATES = new Map([
  ["done", "good"],
  ["skipped", "warning"],
  ["failed", "failed"],
  ["undone", "failed"],
]);

/** @type {(execution: Execution, label: string) => HTMLElement} */
function wayTo({ number, title }, label) {
  return link(
    { view: "execution", execution: String(number) },
    "place way",
    `${label} ${number}: ${title}`,
    icon("forward"),
  );
}

/** @type {(envelope: Envelope | null, opened: Opened) => Child} */
const bodyTree = (envelope, { names }) => envelope?.body && fixedValues("Body", [envelope.body], names);

/** @type {(opened: Opened) => Child} */
export function messageCard(opened) {
  const { execution, detail, names } = opened;
  if (!detail.message) return null;
  const cause = causeOf(execution);
  /** @type {[string, Child][]} */
  const facts = [
    ["from", execution.from ? element("code", "", withAccounts(execution.from.address, names)) : "outside the network"],
    [
      "value",
      execution.value && `${amountText(execution.value)}, ${detail.message.is_bounceable ? "" : "not "}bounceable`,
    ],
    ["brings", detail.message.has_state && "a contract's state"],
    ["sent by", cause && wayTo(cause, "execution")],
  ];
  const terms = facts.flatMap(([name, fact]) => (fact ? [element("dt", "", name), element("dd", "", fact)] : []));
  return card(
    "incoming",
    "Message",
    element("dl", "terms", terms),
    bodyTree(detail.message, opened) || nothing("Its body is empty."),
  );
}

/** @type {(opened: Opened) => Child} */
export function storageCard(opened) {
  const { detail, names } = opened;
  if (!detail.run.balance) return null;
  /** @type {(tag: string, value: string | null) => HTMLElement} */
  const side = (tag, value) =>
    value === null ? element("span", "faint", "(none)") : element(tag, "", withAccounts(value, names));
  const changes = detail.run.storage_changes.map(({ path, before, after }, index) => {
    const name = element("b", "path", withAccounts(path || "(all of it)", names));
    const difference = element(
      "code",
      "difference",
      name,
      side("del", before),
      element("span", "faint", "→"),
      side("ins", after),
    );
    return element("div", "change", difference, originLink(opened, detail.assignments[index]));
  });
  const more = detail.run.more_storage_changes && nothing("There are more changes than these.");
  return card("storage", "Storage", changes.length ? changes : nothing("It did not change."), more);
}

/** @type {(opened: Opened, index: number) => HTMLElement} */
function actionItem(opened, index) {
  const { execution, detail, names } = opened;
  const { kind, undone, code, mode, value, available, to, message: name, code_hash } = detail.run.actions[index];
  const { flags, asked, needed, meaning, message, origin } = detail.actions[index];
  const fate = undone ? "undone" : detail.run.actions[index].fate;
  const what = [
    element("b", "", [kind.replace("-", " "), name].filter(Boolean).join(" ")),
    value !== null && element("span", "amount", amountText(value)),
    message &&
      (to
        ? element("span", "", "to ", element("code", "", withAccounts(to, names)))
        : element("span", "", "out of the network")),
    code_hash && element("code", "", code_hash),
  ];
  const remarks = [
    mode !== null && `mode ${mode}${flags.length ? ` (${flags.join(", ")})` : ""}`,
    asked !== null && asked !== value && `written as ${amountText(asked)}`,
    message?.has_state && "with a contract's state",
  ];
  const wanted = needed ?? asked;
  const isShort = wanted !== null && available !== null && BigInt(wanted) > BigInt(available);
  const shortage = isShort ? `: it needs ${amountText(wanted)}, and the balance has ${amountText(available)}` : "";
  const receiver = effectsOf(execution).find((effect) => effect.action === index);
  return element(
    "div",
    "action",
    element(
      "p",
      "what",
      element("span", "ordinal", String(index)),
      element("span", `chip ${FATES.get(fate) ?? ""}`, fate.replace("-", " ")),
      what,
    ),
    element("p", "faint", remarks.filter(Boolean).join(", ")),
    code !== null && element("p", "obstacle", `code ${code}${meaning ? ` (${meaning})` : ""}${shortage}`),
    bodyTree(message, opened),
    originLink(opened, origin),
    receiver && element("p", "", wayTo(receiver, "received by execution")),
  );
}

/** @type {(opened: Opened) => Child} */
export function actionsCard(opened) {
  if (!opened.detail.run.balance) return null;
  const items = opened.detail.run.actions.map((_, index) => actionItem(opened, index));
  return card("actions", "Actions", items.length ? items : nothing("It has none."));
}

/** The balance before and after, and between them all that is not zero. @type {(opened: Opened) => Child} */
export function moneyCard({ execution, detail }) {
  const { balance, fees } = detail.run;
  if (!balance || !fees) return null;
  /** @type {[string, bigint][]} */
  const changes = [
    ["received", BigInt(execution.value ?? 0)],
    ["sent", -BigInt(balance.sent)],
  ];
  for (const phase of PHASES) changes.push([phase === "burned" ? phase : `${phase} fee`, -BigInt(fees[phase])]);
  /** @type {(label: string, amount: string) => Child[]} */
  const sum = (label, amount) => [element("b", "", label), element("b", "money", allDigits(amount))];
  const rows = [
    sum("balance before", balance.before),
    ...changes.filter(([, amount]) => amount).map(([label, amount]) => [label, changeCell(amount)]),
    sum("balance after", balance.after),
  ];
  const debt =
    BigInt(balance.debt) > 0n && element("p", "obstacle", `It still owes ${amountText(balance.debt)} for storage.`);
  return card(
    "ledger",
    ["Money", element("span", "faint", `in ${run?.currency?.[0]}`)],
    table([column("what"), column("amount", "number")], rows),
    debt,
  );
}
