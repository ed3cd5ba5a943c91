// Runs the compiler of one npm package: a JSON request on standard input, a JSON reply on standard output.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const v8 = require("node:v8");
const { describe } = require("./errors.cjs");
const { compileFunc } = require("./func.cjs");
const { compileTolk } = require("./tolk.cjs");

/**
 * @typedef {object} Request
 * @property {"tolk" | "func"} language
 * @property {string} version
 * @property {string} package the folder of the compiler's package
 * @property {boolean} isTact whether that package is Tact's, which holds a FunC compiler
 * @property {string | null} debugCompiler the folder of a func-js that has FunC's debug compiler
 * @property {string} entry
 * @property {string[]} preceding FunC's targets before the entry
 * @property {string} experimentalOptions
 * @property {Record<string, string>} pathMappings
 * @property {number} optimizationLevel
 * @property {boolean} withMarkTable whether Tolk's assembler is to fill its table of mark positions
 * @property {Record<string, string>} [replacements] Tolk's texts by name, to compile in place of the files
 */

async function main() {
  // V8's optimizing compiler takes more time than it saves in a short run, so only code that has run very long gets it.
  v8.setFlagsFromString("--wasm-tiering-budget=500000000");
  /** @type {Request} */
  const request = JSON.parse(fs.readFileSync(0, "utf8"));
  /** @param {string} file */
  const load = (file) => require(path.join(request.package, "dist", file));
  return JSON.stringify(await (request.language === "func" ? compileFunc : compileTolk)(request, load));
}

main().then(
  (reply) => process.stdout.write(reply, () => process.exit(0)),
  (error) => {
    console.error(describe(error));
    process.exit(1);
  },
);
