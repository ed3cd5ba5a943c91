// Follows Jest's tests through the events that its runner, jest-circus, gives the test environment.
//
// Code belongs to the test or hook that led to it, not to the one that started last: tests may be concurrent, and one
// that has timed out goes on running. Jest reads `fn` of a test or hook just before it calls it, so a context that is
// entered by that read reaches all that the function does, and adds no frame to the stacks that Jest prints.
"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");

const { Test, messageOf } = require("./tests.cjs");
const { onAssignment, wrap } = require("./wrap.cjs");

/** @typedef {import("./tests.cjs").Place & {isFinishedHook?: boolean}} Place */
/**
 * A test or a `describe` block, as jest-circus has it.
 * @typedef {any} Block
 */

/** @type {AsyncLocalStorage<Place | undefined>} */
const origin = new AsyncLocalStorage();
/**
 * The test that Jest is running here, which the hooks of each test are not told.
 * @type {AsyncLocalStorage<Block>}
 */
const runningTest = new AsyncLocalStorage();
/**
 * The place that was entered last, while a file runs.
 * @type {Place | undefined}
 */
let latest;

/** One run of a test file. */
class FileRun {
  /** @type {Map<Block, Test>} */
  #tests = new Map();
  /**
   * The hook that each test or group started last.
   * @type {Map<Block, Place>}
   */
  #hooks = new Map();

  /** @param {string} file */
  constructor(file) {
    this.file = file;
    this.topLevel = new Test(file, null);
  }

  /**
   * @param {any} event
   * @param {any} state
   */
  notice(event, state) {
    switch (event.name) {
      case "run_start":
        this.#follow(state.rootDescribeBlock, []);
        break;
      case "hook_success": {
        const place = this.#hooks.get(event.test ?? event.describeBlock);
        if (place) place.isFinishedHook = true;
        break;
      }
      case "hook_failure":
        if (!event.test) this.#failGroup(event.describeBlock, event.hook.type, event.error);
        break;
      case "test_retry":
        this.#tests.get(event.test)?.reopen();
        break;
      case "describe_retry":
        this.#reopen(event.describeBlock);
        break;
      case "test_done":
        this.#settle(event.test);
        break;
      case "run_finish":
        this.#finish(state.unhandledErrors);
        break;
    }
  }

  /**
   * @param {Test | undefined} test
   * @param {any} error
   * @param {string} [lead]
   */
  fail(test, error, lead = "") {
    test?.fail(lead + messageOf(error), lineIn(this.file, error));
  }

  /**
   * @param {Block} group
   * @param {string[]} path the names of the groups down to this one
   */
  #follow(group, path) {
    this.#tests.set(group, group.parent ? new Test(this.file, null) : this.topLevel);
    for (const hook of group.hooks) {
      const stage = hook.type.startsWith("before") ? "set-up" : "tear-down";
      onRead(hook, (fn) => {
        const owner = hook.type.endsWith("All") ? group : (runningTest.getStore() ?? group);
        this.#hooks.set(owner, enter(this.#place(owner, stage)));
        return fn;
      });
    }
    for (const child of group.children) {
      const names = [...path, child.name];
      if (child.type === "describeBlock") this.#follow(child, names);
      else this.#followTest(child, names.join(" "));
    }
  }

  /**
   * @param {Block} test
   * @param {string} name
   */
  #followTest(test, name) {
    this.#tests.set(test, new Test(this.file, name));
    // Jest counts an attempt from the very function that then awaits the test's hooks and its body.
    onAssignment(test, "invocations", () => runningTest.enterWith(test));
    onRead(test, (fn) => {
      const place = this.#place(test, "body");
      if (test.invocations > 0 || typeof fn !== "function") {
        enter(place);
        return fn;
      }
      // Jest 29 takes the functions of concurrent tests ahead of their turn, and calls them from a queue.
      return new Proxy(fn, { apply: (target, self, args) => origin.run(place, Reflect.apply, target, self, args) });
    });
  }

  /**
   * @param {Block} owner
   * @param {import("./tests.cjs").Stage} stage
   * @returns {Place}
   */
  #place(owner, stage) {
    return { test: this.#tests.get(owner) ?? this.topLevel, stage, retry: Math.max((owner.invocations ?? 0) - 1, 0) };
  }

  /**
   * @param {Block} group
   * @param {string} hook
   * @param {any} error
   */
  #failGroup(group, hook, error) {
    this.fail(this.#tests.get(group), error, group.parent ? `${hook} of ${group.name}: ` : `${hook}: `);
  }

  /** @param {Block} block */
  #reopen(block) {
    this.#tests.get(block)?.reopen();
    for (const child of block.children ?? []) this.#reopen(child);
  }

  /** @param {Block} test */
  #settle(test) {
    if (test.errors.length === 0) this.#tests.get(test)?.pass();
    else this.fail(this.#tests.get(test), thrown(test.errors[0]));
  }

  /** @param {any[]} unhandledErrors */
  #finish(unhandledErrors) {
    // A promise that nobody awaited can fail a test after its end.
    for (const block of this.#tests.keys()) {
      if (block.status === "done") this.#settle(block);
    }
    // A pair is the error of a hook, which its group has already.
    const stray = unhandledErrors.find((error) => !Array.isArray(error));
    if (stray !== undefined) this.fail(this.topLevel, stray);
  }
}

/**
 * Passes each read of the function of a test or hook through `read`.
 * @param {any} owner
 * @param {(fn: any) => any} read
 */
function onRead(owner, read) {
  let { fn } = owner;
  Object.defineProperty(owner, "fn", {
    configurable: true,
    enumerable: true,
    get: () => read(fn),
    set(assigned) {
      fn = assigned;
    },
  });
}

/** @param {Place} place */
function enter(place) {
  origin.enterWith(place);
  latest = place;
  return place;
}

/**
 * Jest keeps most errors in a pair with the place where the test was defined.
 * @param {any} error
 */
function thrown(error) {
  return Array.isArray(error) ? error[0] : error;
}

/**
 * The innermost line of a file in an error's stack, to which Jest has applied the source maps.
 * @param {string} file
 * @param {any} error
 */
function lineIn(file, error) {
  const frames = typeof error?.stack === "string" ? error.stack.split("\n") : [];
  const frame = frames.find((/** @type {string} */ line) => /^\s+at /.test(line) && line.includes(`${file}:`));
  const line = /:(\d+):\d+\)?$/.exec(frame ?? "")?.[1];
  return line === undefined ? undefined : Number(line);
}

/**
 * Watches the function that jest-circus runs a test file with.
 * @type {import("./loaders.cjs").Watcher}
 */
function watchJest(exports) {
  if (typeof exports.default !== "function") return;
  wrap(exports, "default", (runFile) => function (...args) {
    const [, , environment, , file] = args;
    const run = new FileRun(file);
    wrap(environment, "handleTestEvent", (handle) => function (event, state) {
      run.notice(event, state);
      return handle?.call(this, event, state);
    });
    /** @type {Place} */
    const loading = { test: run.topLevel, stage: "set-up", retry: 0, isFinishedHook: true };
    latest = loading;
    const result = origin.run(loading, () => runFile.apply(this, args));
    result.then(
      () => (latest = undefined),
      (/** @type {any} */ error) => {
        latest = undefined;
        run.fail(run.topLevel, error);
      },
    );
    return result;
  });
}

/** @type {Map<string, Test>} */
const testsByName = new Map();
const MATCHERS = Symbol.for("$$jest-matchers-object");

/**
 * Under a runner other than jest-circus, only `expect` knows the test, and nobody tells its outcome.
 * @param {any} realm
 * @returns {Place | null}
 */
function placeByName(realm) {
  const { testPath, currentTestName = null } = realm[MATCHERS]?.state ?? {};
  if (!testPath) return null;
  const key = JSON.stringify([testPath, currentTestName]);
  const test = testsByName.get(key) ?? new Test(testPath, currentTestName);
  testsByName.set(key, test);
  return { test, stage: null, retry: 0 };
}

/**
 * @param {any} realm
 * @returns {Place | null}
 */
function jestPlace(realm) {
  const place = origin.getStore();
  // What a hook has left running, such as a server, works for whichever test runs now.
  if (place && !place.isFinishedHook) return place;
  return latest ?? place ?? placeByName(realm);
}

module.exports = { jestPlace, watchJest };
