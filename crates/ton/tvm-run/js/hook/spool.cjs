// This thread's two files in the spool, which `src/recording/spool.rs` reads.
//
// `ID.jsonl` has a line of JSON for each event. It is written before the tests see the result, so killing them loses
// nothing that they saw. The length of `ID.lost` counts the executions and compilations that could not be written: a
// file can be made longer even on a full disk.
"use strict";

// Tests may mock these later.
const { ftruncateSync, openSync, rmSync, writeFileSync } = require("node:fs");
const path = require("node:path");
const { threadId } = require("node:worker_threads");

const id = path.join(__dirname, "../spool", `${process.hrtime.bigint()}-${process.pid}-${threadId}`);
// If these fail, the process ends before it can run anything unrecorded.
const counter = openSync(`${id}.lost`, "wx", 0o600);
const events = openSync(`${id}.jsonl`, "ax", 0o600);

/** A failed write may leave half a line, so nothing can follow it. */
let broken = false;
let lost = 0;

/**
 * Tells whether the event was written.
 * @param {object} event
 */
function send(event) {
  if (broken) return false;
  const line = `${JSON.stringify(event)}\n`;
  try {
    writeFileSync(events, line);
  } catch (error) {
    broken = true;
    process.stderr.write(`stackmark: this process is no longer recorded: ${error}\n`);
  }
  return !broken;
}

function countLoss() {
  lost += 1;
  try {
    ftruncateSync(counter, lost);
  } catch {
    // The recorder takes a missing counter for a loss too.
    rmSync(`${id}.lost`, { force: true });
  }
}

/**
 * Sends an event that the recording is incomplete without. No failure in making it reaches the tests.
 * @param {() => object | undefined} describe gives nothing if nothing ran
 */
function report(describe) {
  let event;
  try {
    event = describe();
  } catch (error) {
    event = { lost: `the hook failed: ${error}` };
  }
  if (event !== undefined && !send(event)) countLoss();
}

/** @type {Map<string, number>} */
const texts = new Map();

/**
 * Sends a long text once, and gives the number that stands for it.
 * @param {unknown} text
 */
function intern(text) {
  if (typeof text !== "string" || text === "") return null;
  if (!texts.has(text)) {
    texts.set(text, texts.size);
    send({ text });
  }
  return texts.get(text);
}

/**
 * Replaces each half of a surrogate pair that stands alone, which would make a line of JSON unreadable.
 * @param {string} text
 */
function wellFormed(text) {
  return Buffer.from(text).toString();
}

module.exports = { intern, report, send, wellFormed };
