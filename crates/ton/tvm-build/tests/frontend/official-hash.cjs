// Prints the hash that a compiler gives a program when its package is used as its own command line uses it.
// The arguments are the program and, if it is not @ton/tolk-js, the package.
"use strict";

const fs = require("node:fs");
const { Cell } = require("@ton/core");

const [entry, name = "@ton/tolk-js"] = process.argv.slice(2);
const { runTolkCompiler, compileFunc } = require(name);

/** @param {string} file */
const read = (file) => fs.readFileSync(file, "utf8");

async function main() {
  const result = await (compileFunc
    ? compileFunc({ targets: [entry], sources: read })
    : runTolkCompiler({ entrypointFileName: entry, fsReadCallback: read }));
  return result.status === "ok" ? Cell.fromBase64(result.codeBoc ?? result.codeBoc64).hash().toString("hex") : result.message;
}

main().then(console.log);
