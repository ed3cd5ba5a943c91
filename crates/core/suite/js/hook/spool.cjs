// This thread's files in the spool, which `src/spool.rs` reads.
//
// `ID.jsonl` has a line of JSON for each event. It is written before the tests see the result, so killing them loses
// nothing that they saw. The length of `ID.lost` counts the executions and compilations that could not be written: a
// file can be made longer even on a full disk.
//
// A call of a C# library can take less time than a write, so those are held back for a moment. `ID.held` is not empty
// meanwhile, which tells of the loss if the thread is killed. `ID.bytes` has the data that comes with events.
"use strict";

// Tests may mock these later.
const { ftruncateSync, openSync, rmSync, writeFileSync } = require("node:fs");
const path = require("node:path");
const { setImmediate, setTimeout } = require("node:timers");
const { threadId } = require("node:worker_threads");

const { Attachments } = require("./attachments.cjs");

const id = path.join(__dirname, "../spool", `${process.hrtime.bigint()}-${process.pid}-${threadId}`);
// If these fail, the process ends before it can run anything unrecorded.
const counter = openSync(`${id}.lost`, "wx", 0o600);
const events = openSync(`${id}.jsonl`, "ax", 0o600);

/** A failed write may leave half a line, so nothing can follow it. */
let broken = false;
let lost = 0;
/** @type {Attachments | undefined} */
let attachments;
/** Whether `ID.held` will stay set, so that an attachment may be written in the background. */
let isDraining = false;
/**
 * An event that waits for its attachment to be written.
 * @type {{line: string, finish: () => void} | undefined}
 */
let waiting;
/** @type {number | undefined} */
let heldFlag;
/** @type {(() => boolean) | undefined} */
let held;
/** @type {NodeJS.Timeout | undefined} */
let timer;
const HOLD_MILLISECONDS = 25;

/**
 * Has `flush` called before the next event is sent, after a moment, or when the thread ends.
 * @param {() => boolean} flush sends what was held back, and tells whether that was all
 * @param {boolean} isUrgent whether the moment is over as soon as the thread is idle
 */
function hold(flush, isUrgent) {
  if (held) return;
  if (heldFlag === undefined) {
    heldFlag = openSync(`${id}.held`, "wx", 0o600);
    process.on("exit", release);
  }
  held = flush;
  ftruncateSync(heldFlag, 1);
  if (isUrgent) setImmediate(release);
  else (timer ??= setTimeout(release, HOLD_MILLISECONDS).unref()).refresh();
}

/** Tells whether something was held back, and all of it is now sent. */
function sendHeld() {
  const flush = held;
  // It sends events itself.
  held = undefined;
  const isAll = flush?.();
  held = flush;
  return isAll;
}

/** Starts to send what was held back, while more is about to come. */
function drain() {
  isDraining = true;
  sendHeld();
  isDraining = false;
}

function release() {
  const isAll = sendHeld();
  finishWaiting();
  if (!isAll) return;
  held = undefined;
  ftruncateSync(/** @type {number} */ (heldFlag), 0);
}

function finishWaiting() {
  if (!waiting) return;
  const { line, finish } = waiting;
  waiting = undefined;
  try {
    finish();
    writeFileSync(events, line);
  } catch (error) {
    giveUp(error);
    countLoss();
  }
}

/**
 * Tells whether the event was written, or will be.
 * @param {object} event
 * @param {Uint8Array} [attachment]
 */
function send(event, attachment) {
  release();
  if (broken) return false;
  const line = `${JSON.stringify(event)}\n`;
  try {
    if (attachment) {
      attachments ??= new Attachments(`${id}.bytes`);
      if (isDraining) waiting = { line, finish: attachments.startToAppend(attachment) };
      else attachments.append(attachment);
    }
    if (!waiting) writeFileSync(events, line);
  } catch (error) {
    giveUp(error);
  }
  return !broken;
}

/** @param {unknown} error */
function giveUp(error) {
  broken = true;
  process.stderr.write(`stackmark: this process is no longer recorded: ${error}\n`);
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
 * @param {Uint8Array} [attachment]
 */
function report(describe, attachment) {
  let event;
  try {
    event = describe();
  } catch (error) {
    event = { lost: `the hook failed: ${error}` };
  }
  if (event !== undefined && !send(event, attachment)) countLoss();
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

module.exports = { drain, hold, intern, release, report, send, wellFormed };
