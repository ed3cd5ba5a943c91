// Follows Vitest's tests through what its runner notes in their tasks.
//
// The worker knows only the test that started last, which is not enough for concurrent ones, or for one that goes on
// after its time is up. But the runner fills in a task's `result` from the very function that then awaits the hooks and
// the body, so a context that is entered by such an assignment reaches all that follows it.
"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");

const { Test, messageOf } = require("./tests.cjs");
const { onAssignment } = require("./wrap.cjs");

/** @typedef {import("./tests.cjs").Place} Place */
/** @typedef {{state: string, retryCount?: number, errors?: any[], hooks?: Record<string, string>}} Result */
/** @typedef {{type: string, name: string, suite?: Task, tasks?: Task[], filepath?: string, result?: Result}} Task */

/**
 * Tells where the code that runs now belongs. Some stages begin without an assignment, so this is a function.
 * @type {AsyncLocalStorage<(() => Place) | undefined>}
 */
const origin = new AsyncLocalStorage();
/** The workers and tasks that are being followed. */
const followed = new WeakSet();
/** @type {Map<string, Test>} */
const topLevels = new Map();

/** @param {string} file */
function topLevel(file) {
  const test = topLevels.get(file) ?? new Test(file, null);
  topLevels.set(file, test);
  return test;
}

/** @param {Task} task */
function fullName(task) {
  const names = [];
  // The outermost suite may be the file itself.
  for (let /** @type {Task | undefined} */ part = task; part && !part.filepath; part = part.suite) {
    if (part.name) names.unshift(part.name);
  }
  return names.join(" > ");
}

/** @param {any} error as Vitest has prepared it for its reporters */
function messageWithDifference(error) {
  return typeof error?.diff === "string" ? `${messageOf(error)}\n${error.diff}` : messageOf(error);
}

/**
 * @param {Task} task
 * @param {Test} test
 */
function followTest(task, test) {
  // It may have failed while the tests were collected.
  if (task.result?.state === "fail") test.fail(messageWithDifference(task.result.errors?.[0]));
  onAssignment(task, "result", (/** @type {Result | undefined} */ result) => {
    if (result?.state !== "run") return;
    /** The errors of all attempts are in one list. */
    let earlierErrors = 0;
    const enterAttempt = () => {
      const retry = result.retryCount ?? 0;
      if (retry > 0) earlierErrors = result.errors?.length ?? 0;
      origin.enterWith(() => ({ test, stage: result.hooks?.beforeEach === "run" ? "set-up" : "body", retry }));
    };
    const enterTearDown = () => {
      const retry = result.retryCount ?? 0;
      origin.enterWith(() => ({ test, stage: "tear-down", retry }));
    };

    enterAttempt();
    onAssignment(result, "repeatCount", enterAttempt);
    onAssignment(result, "state", (state) => {
      // `expect.soft` marks the test as failed too, but from its body, which then goes on.
      if (state === "pass" || (state === "fail" && new Error().stack?.includes("failTask"))) enterTearDown();
    });
    onAssignment(result, "hooks", (hooks) => {
      if (hooks) onAssignment(hooks, "afterEach", enterTearDown);
    });
    // This comes last, after all retries, and after `test.fails` has turned the state around.
    onAssignment(result, "duration", () => {
      if (result.state === "pass") test.pass();
      if (result.state === "fail") test.fail(messageWithDifference(result.errors?.[earlierErrors] ?? result.errors?.[0]));
    });
  });
}

/**
 * @param {Task} suite
 * @param {Test} test what stands for the suite's own hooks
 */
function followSuite(suite, test) {
  /** A suite fails with any of its tests, but has errors only if its own code threw. */
  const settle = () => {
    const [error] = suite.result?.errors ?? [];
    const name = fullName(suite);
    if (error) test.fail((name && `a hook of ${name}: `) + messageWithDifference(error));
  };
  settle();
  onAssignment(suite, "result", (/** @type {Result | undefined} */ result) => {
    if (result?.state !== "run") return settle();
    origin.enterWith(() => {
      const hasBegun = result.hooks?.beforeAll !== "run" && suite.tasks?.some((task) => task.result);
      return { test, stage: hasBegun ? "tear-down" : "set-up", retry: 0 };
    });
    onAssignment(result, "duration", settle);
  });
}

/**
 * Starts to follow the tests of Vitest's worker, if the realm has one.
 * @param {any} realm
 */
function followVitest(realm) {
  const worker = realm?.__vitest_worker__;
  if (!worker || followed.has(worker)) return;
  followed.add(worker);
  // Node.js tracks promises only from the first use. Were that in a test, its context would leak to the suite.
  origin.enterWith(undefined);
  onAssignment(worker, "current", (/** @type {Task | undefined} */ task) => {
    if (!task || followed.has(task)) return;
    followed.add(task);
    const file = task.filepath ?? worker.filepath;
    if (task.type !== "suite") followTest(task, new Test(file, fullName(task)));
    else followSuite(task, task.filepath ? topLevel(file) : new Test(file, null));
  });
}

/**
 * @param {{filepath?: string}} worker
 * @returns {Place | null}
 */
function vitestPlace({ filepath }) {
  const place = origin.getStore()?.();
  // A worker that is used again may still be in the context of its last file while it loads the next.
  if (place && (place.test.name !== null || place.test.file === filepath)) return place;
  return filepath ? { test: topLevel(filepath), stage: "set-up", retry: 0 } : null;
}

module.exports = { followVitest, vitestPlace };
