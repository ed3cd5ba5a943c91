// Prints the CPU time of a call without recording and with it. The argument `asked` loads with `record: true`.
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

/** Microseconds of CPU time for each call of a batch. */
async function time(call, rounds, argument) {
  const start = process.cpuUsage();
  for (let count = 0; count < BATCH; count++) call(rounds, argument);
  await new Promise(setImmediate);
  const { user, system } = process.cpuUsage(start);
  return (user + system) / BATCH;
}

for (const [title, name, argument] of CASES) {
  Object.defineProperty(fs, key, { value: undefined, configurable: true });
  const plain = (await load({ imports })).Work[name];
  Object.defineProperty(fs, key, { value: recorder });
  const recorded = (await load({ imports, record: process.argv[2] === "asked" })).Work[name];

  let rounds = 5000;
  for (let tries = 0; tries < 300; tries++) {
    rounds += Math.round(100 * (MICROSECONDS - (await time(plain, rounds, argument))));
    rounds = Math.max(rounds, 0);
    await time(recorded, rounds, argument);
  }
  let [without, within] = [0, 0];
  for (let batch = 0; batch < BATCHES; batch++) {
    without += (await time(plain, rounds, argument)) / BATCHES;
    within += (await time(recorded, rounds, argument)) / BATCHES;
  }
  const added = 100 * (within / without - 1);
  console.log(`| ${title} | ${without.toFixed(2)} | ${within.toFixed(2)} | ${added.toFixed(1)}% |`);
}
