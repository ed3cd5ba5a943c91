// How an execution ended: its result, or its failure with the lines and the variables of its backtrace.

import { link } from "./address.mjs";
import { codeLine, lineCount } from "./code.mjs";
import { element, withAttributes } from "./dom.mjs";
import { amountText, costText, figure, visible } from "./format.mjs";
import { fileOfPlace, troubledStep } from "./places.mjs";
import { stepState } from "./steps.mjs";
import { fixedValues, withAccounts } from "./values.mjs";
import { card, column, icon, notice, placeLink, table } from "./widgets.mjs";

/** @import { Opened } from "./places.mjs" */
/** @import { BacktraceFrame, Child, Executed, SourceFile } from "./types.mjs" */

/** How many lines are shown on each side of one that fails. */
const CONTEXT_LINES = 2;
/** How many calls of a backtrace are shown. */
const MOST_CALLS = 50;
const REPLAYS = new Map([
  ["code-only", "Only its code is known to replay exactly"],
  ["logged", "By itself it would end otherwise, so its replay follows the official log"],
  ["diverged", "Its replay does not end as the real execution did, and is not shown"],
]);

/** @type {(file: SourceFile, line: number) => HTMLElement} */
function excerptOf(file, line) {
  const lines = [];
  for (let at = Math.max(line - CONTEXT_LINES, 1); at <= Math.min(line + CONTEXT_LINES, lineCount(file)); at++) {
    lines.push(codeLine(file, at));
    if (at === line) lines[lines.length - 1].classList.add("failing");
  }
  return withAttributes(element("div", "excerpt", element("div", "lines", lines)), {
    "--digits": String(line + CONTEXT_LINES).length,
  });
}

/** @type {(opened: Opened, frames: BacktraceFrame[], isOwn?: boolean) => HTMLElement[]} */
function backtraceOf({ execution, names }, frames, isOwn = true) {
  let hasOpenCall = false;
  const calls = frames.slice(0, MOST_CALLS).map((frame) => {
    const file = isOwn ? fileOfPlace(execution, frame) : undefined;
    const tags = [
      frame.rethrows && "thrown again",
      frame.inlined && "inlined",
      frame.line && !frame.exact && "approximate",
    ];
    const heading = [
      element("code", "name", frame.function),
      ...tags.map((tag) => (tag ? element("span", "tag", tag) : null)),
      file
        ? placeLink({ file: file.name, line: frame.line })
        : frame.file && element("span", "faint", `${frame.file}:${frame.line ?? ""}`),
    ];
    const excerpt = file?.text && frame.line ? excerptOf(file, frame.line) : null;
    const variables = fixedValues(`Variables of ${frame.function}`, frame.variables, names);
    if (!excerpt && !variables) return element("div", "call", element("p", "", ...heading));
    const made = element("details", "call", element("summary", "", ...heading), excerpt, variables);
    // The innermost line of the user's starts open.
    hasOpenCall ||= made.toggleAttribute("open", Boolean(excerpt));
    return made;
  });
  if (frames.length > MOST_CALLS)
    calls.push(element("p", "nothing", `And ${figure(frames.length - MOST_CALLS)} more calls.`));
  return calls;
}

/** The instructions up to a failure that is in no function. @type {(assembly: Executed[]) => Child} */
function assemblyTable(assembly) {
  const rows = assembly.map(({ instruction, gas, stack }) => [
    element("code", "", instruction ?? "(outside the listed code)"),
    figure(gas),
    element("code", "snippet faint", stack.toReversed().join("  ")),
  ]);
  return (
    rows.length > 0 &&
    table([column("last instructions", "tight"), column("gas", "number"), column("stack, top first", "fills")], rows)
  );
}

/** What happened that no exit code tells. @type {(opened: Opened) => string[]} */
function surprisesOf({ detail: { run, message, unaffordable_bounce } }) {
  const replay = REPLAYS.get(run.replay ?? "");
  return [
    replay && `${replay}: ${run.difference}.`,
    message && !run.transaction_hash && !run.difference && "The message was refused, so there is no transaction.",
    run.bounced_value !== null && `The message bounced back with ${amountText(run.bounced_value)}.`,
    unaffordable_bounce &&
      `The message did not bounce: what was left of it could not pay the fee of ${amountText(unaffordable_bounce)}.`,
    run.account_event === "frozen" && "The account was frozen for its debt.",
    run.account_event === "deleted" && "The account was deleted.",
  ].filter((it) => typeof it === "string");
}

/** @type {(opened: Opened) => Child[]} */
export function outcomeCards(opened) {
  const { execution, detail, names } = opened;
  const { run } = detail;
  const step = troubledStep(opened);
  const heading = [
    icon(execution.status === "ok" ? "passed" : execution.status === "failed" ? "failed" : "unknown"),
    element("span", "verdict", visible(execution.problem ?? `exit code ${execution.exit_code}`)),
    execution.cost !== null && element("span", "faint", `after ${costText(execution.cost)}`),
    step >= 0 && link(stepState(execution, step), "button primary", "Step back from here"),
  ];
  /** @type {(label: string, text: Child) => HTMLElement} */
  const fact = (label, text) => element("p", "fact", element("span", "faint", label), element("code", "", text));
  /** @type {(title: string, frames: BacktraceFrame[], isOwn: boolean) => HTMLElement[]} */
  const further = (title, frames, isOwn) =>
    frames.length ? [element("h4", "", title), ...backtraceOf(opened, frames, isOwn)] : [];
  const outcome = card(
    `outcome ${execution.status}`,
    heading,
    run.failed_condition && fact("assertion failed", visible(run.failed_condition)),
    execution.status === "ok" && detail.result && fact("result", withAccounts(detail.result, names)),
    surprisesOf(opened).map((text) => notice(text)),
    backtraceOf(opened, run.backtrace),
    further("It was queued here", run.action_failure?.backtrace ?? [], true),
    (run.causes ?? []).flatMap((cause) => further("The inner exception", cause, true)),
    run.alternatives.flatMap((it) =>
      further(`Or, if the code is that of ${it.source}`, [...it.backtrace, ...it.action_backtrace], false),
    ),
    assemblyTable(run.assembly),
  );
  /** @type {(title: string, text?: string | null) => Child} */
  const printed = (title, text) =>
    text && card("printed", title, element("pre", "", visible(text.replaceAll("\r\n", "\n"))));
  return [
    outcome,
    printed("Recorded → with the patch", detail.patch),
    printed("Output", run.stdout),
    printed("Standard error", run.stderr),
  ];
}
