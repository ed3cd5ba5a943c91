// Compiles each source that is named, or reads the code from a BoC file, and sends the last one a message with a body.
"use strict";

const { readFileSync } = require("node:fs");
const { Address, Cell, beginCell, contractAddress, toNano } = require("@ton/core");
const { Blockchain, internal } = require("@ton/sandbox");

/** @param {string} file */
async function codeOf(file) {
  if (file.endsWith(".boc")) return Cell.fromBoc(readFileSync(file))[0];
  const result = await require("@ton/tolk-js").runTolkCompiler({
    entrypointFileName: `${file}.tolk`,
    fsReadCallback: (name) => readFileSync(name, "utf8"),
  });
  if (result.status !== "ok") throw new Error(result.message);
  return Cell.fromBase64(result.codeBoc64);
}

async function main() {
  let code = Cell.EMPTY;
  for (const file of process.argv.slice(2)) code = await codeOf(file);
  const stateInit = { code, data: Cell.EMPTY };
  const [from, to] = [new Address(0, Buffer.alloc(32, 9)), contractAddress(0, stateInit)];
  const body = beginCell().storeUint(1, 8).endCell();
  const blockchain = await Blockchain.create();
  await blockchain.sendMessage(internal({ from, to, stateInit, body, value: toNano(1), bounce: false }));
}

main();
