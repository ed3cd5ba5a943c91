// Runs a WASI module with no files and no environment: node run-wasi.cjs MODULE [ARG...]
"use strict";

const { readFileSync } = require("node:fs");
const { parse } = require("node:path");

// Standard error is the guest's, and Node would warn there that WASI is experimental.
process.removeAllListeners("warning");
const { WASI } = require("node:wasi");

const [file, ...args] = process.argv.slice(2);
const wasi = new WASI({ version: "preview1", args: [parse(file).name, ...args] });
const instance = new WebAssembly.Instance(new WebAssembly.Module(readFileSync(file)), {
  wasi_snapshot_preview1: wasi.wasiImport,
});
process.exitCode = wasi.start(instance);
