// Which test an execution belongs to. Outside any test, as in `beforeAll` and `afterAll`, there is a file and no name.
"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");

/** @typedef {{file: string, name: string | null}} Test */
/** @typedef {{type: string, name: string, suite?: Task, filepath?: string, result?: {state: string}}} Task */

/**
 * Vitest's test whose body, hooks or fixtures led to the code that runs now.
 * @type {AsyncLocalStorage<Task | undefined>}
 */
const runningTask = new AsyncLocalStorage();
const followedWorkers = new WeakSet();

/**
 * Keeps a property as it is, but tells `notice` of each new value.
 * @param {any} owner
 * @param {string} name
 * @param {(value: any) => void} notice
 */
function onAssignment(owner, name, notice) {
  let value = owner[name];
  Object.defineProperty(owner, name, {
    configurable: true,
    enumerable: true,
    get: () => value,
    set(assigned) {
      value = assigned;
      notice(assigned);
    },
  });
}

/**
 * Starts to follow the tests of Vitest's worker, if the realm has one.
 *
 * The worker knows only the test that started last, which is not enough for concurrent ones. But Vitest marks each test
 * as running from the very function that then awaits its hooks and its body, so a context entered there reaches them all.
 * @param {any} realm
 */
function followVitest(realm) {
  const worker = realm?.__vitest_worker__;
  if (!worker || followedWorkers.has(worker)) return;
  followedWorkers.add(worker);
  // Node.js tracks promises only from the first use. Were that in a test, its context would leak to the suite.
  runningTask.enterWith(undefined);
  onAssignment(worker, "current", (/** @type {Task | undefined} */ task) => {
    if (task?.type !== "test") return;
    onAssignment(task, "result", (result) => {
      if (result?.state === "run") runningTask.enterWith(task);
    });
  });
}

/**
 * @param {{filepath?: string}} worker
 * @returns {Test | null}
 */
function vitestTest(worker) {
  if (!worker.filepath) return null;
  const names = [];
  // The outermost suite may be the file itself.
  for (let task = runningTask.getStore(); task && !task.filepath; task = task.suite) {
    if (task.name) names.unshift(task.name);
  }
  return { file: worker.filepath, name: names.length > 0 ? names.join(" > ") : null };
}

/**
 * @param {any} realm
 * @returns {Test | null}
 */
function jestTest(realm) {
  const state = realm[Symbol.for("$$jest-matchers-object")]?.state;
  if (!state?.testPath) return null;
  const runner = Object.getOwnPropertySymbols(realm).find((symbol) => symbol.description === "JEST_STATE_SYMBOL");
  // Jest leaves the last test's name in place after the test.
  const idle = runner !== undefined && realm[runner].currentlyRunningTest === null;
  return { file: state.testPath, name: state.currentConcurrentTestName?.() ?? (idle ? null : state.currentTestName) };
}

/** @param {any} realm */
function currentTest(realm) {
  // Vitest fills in Jest's state too, but with the name of the test that started last.
  return realm.__vitest_worker__ ? vitestTest(realm.__vitest_worker__) : jestTest(realm);
}

module.exports = { currentTest, followVitest };
