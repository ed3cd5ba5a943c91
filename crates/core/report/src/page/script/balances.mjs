// Who gained and who lost what, over one chain of messages. The rows add up to nothing.

import { accountsOf } from "./chain.mjs";
import { run } from "./data.mjs";
import { element, withAttributes } from "./dom.mjs";
import { accountName, shortAddress } from "./executions.mjs";
import { allDigits } from "./format.mjs";
import { column, table } from "./widgets.mjs";

/** @import { Chain } from "./executions.mjs" */
/** @import { Child, Execution } from "./types.mjs" */

/** @type {(change: bigint) => HTMLElement} */
export function changeCell(change) {
  const look = change > 0n ? "good" : change < 0n ? "poor" : "faint";
  return element("span", `money ${look}`, change > 0n && "+", allDigits(change));
}

/** @type {(members: Execution[]) => {change: bigint, fees: bigint} | null} Null if a replay cannot tell. */
function moneyOf(members) {
  if (members.some((it) => it.is_money_unknown)) return null;
  const sum = { change: 0n, fees: 0n };
  for (const { money } of members) {
    sum.change += BigInt(money?.[0] ?? 0);
    sum.fees += BigInt(money?.[1] ?? 0);
  }
  return sum;
}

/** @type {(chain: Chain) => Child} */
export function balancesOf(chain) {
  if (!chain.members.some((it) => it.money || it.is_money_unknown)) return null;
  const unknown = () => element("span", "faint", "not known");
  /** @type {Child[][]} */
  const rows = [];
  for (const account of accountsOf(chain)) {
    const own = chain.members.filter((it) => it.account.address === account.address);
    // The sender of the first message may have no transaction in this run.
    if (!own.length) continue;
    const money = moneyOf(own);
    const name = withAttributes(element("b", "", accountName(account)), { title: account.address });
    const label = [name, account.name && element("small", "wide", shortAddress(account.address))];
    rows.push(
      money
        ? [label, element("span", "money faint", allDigits(money.fees)), changeCell(money.change)]
        : [label, unknown(), unknown()],
    );
  }

  const all = moneyOf(chain.members);
  rows.push([element("span", "faint", "the network, in fees"), "", all ? changeCell(all.fees) : unknown()]);
  // A test may make up the first message, and a selection may leave out its sender.
  const { from, value } = chain.first;
  const brought = from ? BigInt(value ?? 0) : 0n;
  if (from && brought)
    rows.push([element("span", "faint", `sent in by ${accountName(from)}`), "", changeCell(-brought)]);
  const rest = all ? brought - all.change - all.fees : 0n;
  if (rest) rows.push([element("span", "faint", "accounts with no transaction here"), "", changeCell(rest)]);
  const columns = [
    column("who"),
    column("fees paid", "number"),
    column(`gained or lost, in ${run?.currency?.[0]}`, "number"),
  ];
  return element("div", "balances", table(columns, rows));
}
