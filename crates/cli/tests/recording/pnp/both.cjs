// Compiles a contract with each compiler, and sends each a message.
"use strict";

const fs = require("node:fs");
const { compileFunc } = require("@ton-community/func-js");
const { Address, Cell, toNano } = require("@ton/core");
const { Blockchain, createShardAccount, internal } = require("@ton/sandbox");
const { runTolkCompiler } = require("@ton/tolk-js");

/** @param {string} name */
const read = (name) => fs.readFileSync(name, "utf8");

async function main() {
  const tolk = await runTolkCompiler({ entrypointFileName: "contracts/dice.tolk", fsReadCallback: read });
  const func = await compileFunc({ targets: ["contracts/idle.fc"], sources: read });
  const chain = await Blockchain.create();
  const address = new Address(0, Buffer.alloc(32, 7));
  for (const code of [tolk.codeBoc64, func.codeBoc].map(Cell.fromBase64)) {
    await chain.setShardAccount(address, createShardAccount({ address, code, data: Cell.EMPTY, balance: toNano(1) }));
    await chain.sendMessage(internal({ from: address, to: address, value: toNano(1), bounce: false }));
  }
}

main();
