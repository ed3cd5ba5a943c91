// The run's executions, put together into chains of messages, and those into the groups that the page lists.

import { hasPack, run, unpack } from "./data.mjs";

/** @import { Account, Detail, Execution, Test } from "./types.mjs" */
/**
 * @typedef {object} Chain A first message, and all that it led to.
 * @property {Execution} first
 * @property {Execution[]} members Each after its cause, and otherwise by number.
 * @property {Group} group
 */
/**
 * @typedef {object} Group A test, or one chain that is of no test.
 * @property {Test | null} test
 * @property {Chain[]} chains
 * @property {import("./types.mjs").State} state Its address.
 */

/** @type {{most_bytes?: number, is_patched?: boolean, executions?: Execution[]}} */
const executionIndex = hasPack("executions") ? await unpack("executions") : {};
export const { most_bytes: roomForSteps = 0, is_patched: isPatched = false, executions = [] } = executionIndex;

/** Whether the run is one call of a program, and no recording. */
export const isCall = executions[0]?.kind === "call";

export const numbered = new Map(executions.map((execution) => [execution.number, execution]));

/** The tests in order, and then the chains of no test. @type {Group[]} */
export const groups = (run?.tests ?? []).map((test, index) => ({
  test,
  chains: [],
  state: { view: "tests", test: String(index) },
}));

/** @type {Map<Execution, Chain>} */
const chains = new Map();
/** @type {Map<Execution, Execution[]>} */
const effects = new Map(executions.map((execution) => [execution, []]));

/**
 * The one that sent an execution's message, if the page has it.
 * @type {(execution: Execution) => Execution | undefined}
 */
export const causeOf = ({ cause }) => (cause === null ? undefined : numbered.get(cause));

/** Those whose messages an execution sent. @type {(execution: Execution) => Execution[]} */
export const effectsOf = (execution) => effects.get(execution) ?? [];

/** @type {(execution: Execution) => Chain} */
export const chainOf = (execution) => /** @type {Chain} */ (chains.get(execution));

/** @type {(first: Execution) => void} */
function addChain(first) {
  const members = [first];
  for (const member of members) for (const effect of effectsOf(member)) members.push(effect);
  // Numbers go by time, except that what a patch adds comes last, whatever that leads to.
  if (members.every(({ cause, number }) => (cause ?? 0) < number)) members.sort((a, b) => a.number - b.number);

  const state = { view: "tests", chain: String(first.number) };
  if (first.test === null) groups.push({ test: null, chains: [], state });
  const chain = { first, members, group: groups[first.test ?? groups.length - 1] };
  chain.group.chains.push(chain);
  for (const member of members) chains.set(member, chain);
}

for (const execution of executions) {
  const cause = causeOf(execution);
  if (cause) effectsOf(cause).push(execution);
}
executions.filter((execution) => !causeOf(execution)).forEach(addChain);

/**
 * What a chain is about: a test starts most by asking its own wallet to send something.
 * @type {(chain: Chain) => Execution}
 */
export function subjectOf({ first, members }) {
  return first.program === null && first.kind === "external" ? (members[1] ?? first) : first;
}

/** The first member that went most wrong. @type {(chain: Chain) => Execution | undefined} */
export function worstOf({ members }) {
  const troubled = members.filter(({ status }) => status !== "ok");
  // That a message ran no code is most often only a consequence.
  const ran = troubled.filter(({ exit_code }) => exit_code !== null);
  return ran.find(({ status }) => status === "failed") ?? ran[0] ?? troubled[0];
}

/** @type {(test: Test) => string} */
export const testName = ({ name, occurrence }) =>
  (name ?? "(outside any test)") + (occurrence ? ` (${occurrence + 1})` : "");

/** `0:43a8e6c4…`. @type {(address: string) => string} */
export const shortAddress = (address) => address.replace(/(?<=:[0-9a-f]{8}).+/, "…");

/** @type {(account: Account) => string} */
export const accountName = ({ name, address }) => name ?? shortAddress(address);

/** @type {(execution: Execution) => Promise<Detail>} */
export const detailOf = async ({ batch, number }) => (await unpack(`details-${batch}`))[number];

/**
 * What the accounts are called, by address, as of one execution.
 * @type {(execution: Execution, detail: Detail) => Map<string, string>}
 */
export function accountNames(execution, detail) {
  /** @type {Map<string, string>} */
  const names = new Map();
  for (const { account, from } of chainOf(execution).group.chains.flatMap((chain) => chain.members)) {
    for (const known of [account, from]) if (known?.name) names.set(known.address, known.name);
  }
  return new Map([...names, ...Object.entries(detail.names ?? {})]);
}
