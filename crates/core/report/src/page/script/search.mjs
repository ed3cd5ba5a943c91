// Searching the tests by their names and failures, and by the contracts, messages and exit codes of what they ran.

/** @import { Group } from "./executions.mjs" */
/** @import { Execution } from "./types.mjs" */

/**
 * A number is found only whole, so that 10 does not find the exit code 101.
 * @type {(word: string) => (text: string) => boolean}
 */
function finderOf(word) {
  if (!/^-?\d+$/.test(word)) return (text) => text.includes(word);
  const whole = new RegExp(`(?<![\\w.-])${word}(?!\\w|\\.\\d)`);
  return (text) => whole.test(text);
}

/** @type {(execution: Execution) => string} */
function searchText({ title, contract, account, problem, exit_code, patch }) {
  const code = exit_code === null ? "" : `exit code ${exit_code}`;
  const change = patch === "behaviour" || patch === "added" ? "changed" : "";
  return [title, contract, account.name, account.address, problem, code, change].join(" ").toLowerCase();
}

/**
 * A group matches if each word is in its test, or in one and the same of its executions.
 * @param {string} query
 * @returns {(group: Group) => Execution[] | null} The executions that a group matches by, or null if it does not.
 */
export function searchFor(query) {
  const finders = query.toLowerCase().split(/\s+/).filter(Boolean).map(finderOf);
  if (!finders.length) return () => [];
  return ({ test, chains }) => {
    const own = test ? `${test.title} ${test.message ?? ""}`.toLowerCase() : "";
    const lacking = finders.filter((finds) => !finds(own));
    const found = chains
      .flatMap((chain) => chain.members)
      .filter((execution) => {
        const text = searchText(execution);
        return (lacking.length ? lacking : finders).every((finds) => finds(text));
      });
    return found.length || !lacking.length ? found : null;
  };
}
