// Times ton-assembly on the BoC files named by the arguments. Prints, for each, the CPU seconds of a disassembly and of
// an assembly, or null where it fails.
"use strict";

const fs = require("node:fs");
const { Cell, runtime, text } = require("ton-assembly");

/** @param {Buffer} boc */
function disassemble(boc) {
  const [root] = Cell.fromBoc(boc);
  if (root === undefined) throw new Error("no root");
  return text.print(runtime.decompileCell(root));
}

/** @param {string} source */
function assemble(source) {
  const parsed = text.parse("code.tasm", source);
  if (parsed.$ !== "ParseSuccess") throw new Error(parsed.error.message);
  return runtime.compileCell(parsed.instructions).toBoc();
}

function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** @param {string} file */
function measure(file) {
  const boc = fs.readFileSync(file);
  try {
    const start = cpuSeconds();
    const source = disassemble(boc);
    const middle = cpuSeconds();
    assemble(source);
    return [middle - start, cpuSeconds() - middle];
  } catch {
    return null;
  }
}

const files = process.argv.slice(2);
// V8 compiles the hot code during these runs, which do not count.
files.slice(0, 20).forEach(measure);
console.log(JSON.stringify(files.map(measure)));
