// What the recording knows of tests, whichever runner has them: who they are, how they ended, and where code runs.
//
// A test is announced when it is first mentioned, and is a number from then on. The hooks that a group runs once, and
// the top level of a file, count as a test without a name.
"use strict";

const { stripVTControlCharacters } = require("node:util");

const { send, wellFormed } = require("./spool.cjs");

/** @typedef {"set-up" | "body" | "tear-down"} Stage */
/** @typedef {{test: Test, stage: Stage | null, retry: number}} Place */

/** A long message keeps this many lines of each end: the sandbox's matchers say last what they looked for. */
const LINES_OF_EACH_END = 12;
const LINE_LENGTH = 240;

let announced = 0;

class Test {
  /** @type {number | undefined} */
  #number;
  /** @type {"passed" | "failed" | null} */
  #status = null;

  /**
   * @param {string} file
   * @param {string | null} name
   */
  constructor(file, name) {
    this.file = file;
    this.name = name;
  }

  get number() {
    if (this.#number === undefined) {
      this.#number = announced++;
      send({ test: { file: wellFormed(this.file), name: this.name === null ? null : wellFormed(this.name) } });
    }
    return this.#number;
  }

  pass() {
    this.#settle("passed");
  }

  /**
   * The first failure is the one that is kept.
   * @param {string} message
   * @param {number} [line] in the test's file
   */
  fail(message, line) {
    this.#settle("failed", { message: abridged(message), line });
  }

  /** The test runs again, so how it ended before is no longer its outcome. */
  reopen() {
    this.#settle(null);
  }

  /**
   * @param {"passed" | "failed" | null} status
   * @param {object} [details]
   */
  #settle(status, details) {
    if (status === this.#status) return;
    this.#status = status;
    send({ outcome: { test: this.number, status, ...details } });
  }
}

/** @param {string} message */
function abridged(message) {
  const lines = stripVTControlCharacters(message).split(/\r?\n/).filter((line) => line.trim() !== "");
  const excess = lines.length - 2 * LINES_OF_EACH_END;
  if (excess > 1) lines.splice(LINES_OF_EACH_END, excess, `… ${excess} more lines`);
  const cut = lines.map((line) => (line.length > LINE_LENGTH ? `${line.slice(0, LINE_LENGTH)}…` : line.trimEnd()));
  return wellFormed(cut.join("\n"));
}

/**
 * What a test threw, which may be anything.
 * @param {any} error
 */
function messageOf(error) {
  try {
    if (typeof error?.message !== "string" || error.message === "") return String(error);
    const isPlain = ["Error", "JestAssertionError", undefined].includes(error.name);
    return isPlain ? error.message : `${error.name}: ${error.message}`;
  } catch {
    return "a value was thrown that cannot be shown";
  }
}

module.exports = { Test, messageOf };
