// Prints the hash that @ton/tolk-js gives a program when it is used as its own command line uses it.
"use strict";

const fs = require("node:fs");
const { runTolkCompiler } = require("@ton/tolk-js");

runTolkCompiler({ entrypointFileName: process.argv[2], fsReadCallback: (file) => fs.readFileSync(file, "utf8") }).then(
  (result) => console.log(result.status === "ok" ? result.codeHashHex.toLowerCase() : result.message),
);
