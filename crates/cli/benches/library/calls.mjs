// Prints the CPU time of a call on its own thread without recording and with it, and what other threads do meanwhile.
// The argument `asked` loads with `record: true`.
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { load } from "./build/Work.mjs";

const [MICROSECONDS, BATCH, BATCHES] = [10, 200, 500];
const CASES = [
  ["two numbers", "Numbers", 1],
  ["100 characters each way", "Text", "tea ".repeat(25)],
  ["three calls of an import", "Imports", 1],
  ["1,000 bytes", "Bytes", randomBytes(1000)],
  ["1,000 bytes each way", "Echo", randomBytes(1000)],
];

const imports = { host: { ask: (question) => question ^ 1 } };
const key = Symbol.for("stackmark.recorder");
const recorder = fs[key];

/** Microseconds of CPU time so far, of this thread and of all others. */
function used() {
  // Linux brings a running thread's time up to date only when it is asked for that of the process.
  const [all, own] = [process.cpuUsage(), process.threadCpuUsage()].map(({ user, system }) => user + system);
  return { own, elsewhere: all - own };
}

/**
 * Microseconds of CPU time for each call of a batch. It lets no timer run, since the recorder's could fire in a batch
 * that is not recorded, and be counted there.
 */
function time(call, rounds, argument) {
  const start = used().own;
  for (let count = 0; count < BATCH; count++) call(rounds, argument);
  return (used().own - start) / BATCH;
}

for (const [title, name, argument] of CASES) {
  Object.defineProperty(fs, key, { value: undefined, configurable: true });
  const plain = (await load({ imports })).Work[name];
  Object.defineProperty(fs, key, { value: recorder });
  const recorded = (await load({ imports, record: process.argv[2] === "asked" })).Work[name];

  let rounds = 5000;
  for (let tries = 0; tries < 300; tries++) {
    rounds += Math.round(100 * (MICROSECONDS - time(plain, rounds, argument)));
    rounds = Math.max(rounds, 0);
    time(recorded, rounds, argument);
  }
  const start = used().elsewhere;
  let [without, within] = [0, 0];
  for (let batch = 0; batch < BATCHES; batch++) {
    without += time(plain, rounds, argument) / BATCHES;
    within += time(recorded, rounds, argument) / BATCHES;
  }
  const added = 100 * (within / without - 1);
  const elsewhere = (used().elsewhere - start) / (BATCH * BATCHES);
  console.log(`| ${title} | ${without.toFixed(2)} | ${within.toFixed(2)} | ${added.toFixed(1)}% | ${elsewhere.toFixed(2)} |`);
}
