// Runs the compiler of one npm package: a JSON request on standard input, a JSON reply on standard output.
"use strict";

const { once } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");
const v8 = require("node:v8");
const { Worker, isMainThread, parentPort, workerData } = require("node:worker_threads");
const { describe } = require("./errors.cjs");
const { compileFunc } = require("./func.cjs");
const { compileTolk } = require("./tolk.cjs");

/**
 * @typedef {object} Request
 * @property {"tolk" | "func"} language
 * @property {string} version
 * @property {boolean} hasMarks whether that version writes marks into its Fift
 * @property {string} package the folder of the compiler's package
 * @property {boolean} isTact whether that package is Tact's, which holds a FunC compiler
 * @property {string | null} debugCompiler the folder of a func-js that has FunC's debug compiler
 * @property {string} entry
 * @property {string[]} preceding FunC's targets before the entry
 * @property {string} experimentalOptions
 * @property {Record<string, string>} pathMappings
 * @property {number} optimizationLevel
 * @property {boolean} withMarkTable whether Tolk's assembler is to fill its table of mark positions
 * @property {string | null} confinedTo the only folder that may be read, if the sources are a stranger's
 * @property {[name: string, text: string][]} appendices what to compile after the text of these files
 * @property {Record<string, string>} [replacements] texts by name, to compile in place of the files
 * @property {boolean} [isTwin] whether only the code and the types are wanted, with no marks or comments
 */

/** The compiler recurses once for each operation of a function, and markers add two to each statement. */
const MARKED_STACK_MB = 32;
/** An `asm` body is a Fift program, and may never end. */
const CONFINED_SECONDS = 120;

function giveUp() {
  console.error(`it was stopped after ${CONFINED_SECONDS} s`);
  process.exit(1);
}

/** @param {Request} request */
async function compile(request) {
  /** @param {string} file */
  const load = (file) => require(path.join(request.package, "dist", file));
  return JSON.stringify(await (request.language === "func" ? compileFunc : compileTolk)(request, load));
}

async function main() {
  // V8's optimizing compiler takes more time than it saves in a short run, so only code that has run very long gets it.
  v8.setFlagsFromString("--wasm-tiering-budget=500000000");
  /** @type {Request} */
  const request = JSON.parse(fs.readFileSync(0, "utf8"));
  if (request.replacements === undefined && !request.confinedTo) return compile(request);
  if (request.confinedTo) setTimeout(giveUp, 1000 * CONFINED_SECONDS).unref();
  const worker = new Worker(__filename, { workerData: request, resourceLimits: { stackSizeMb: MARKED_STACK_MB } });
  const [reply] = await once(worker, "message");
  return reply;
}

if (isMainThread) {
  main().then(
    (reply) => process.stdout.write(reply, () => process.exit(0)),
    (error) => {
      console.error(describe(error));
      process.exit(1);
    },
  );
} else {
  compile(workerData).then((reply) => parentPort?.postMessage(reply));
}
