// Calls long-running get methods of the code that its argument names.
"use strict";

const { readFileSync } = require("node:fs");
const { Address, Cell } = require("@ton/core");
const { Blockchain, createShardAccount } = require("@ton/sandbox");

async function main() {
  const blockchain = await Blockchain.create();
  const [address, [code]] = [new Address(0, Buffer.alloc(32)), Cell.fromBoc(readFileSync(process.argv[2]))];
  await blockchain.setShardAccount(address, createShardAccount({ address, code, data: Cell.EMPTY, balance: 1n }));
  for (let round = 0; round < 40; round++) {
    for (const [method, value] of /** @type {const} */ ([
      [100, 14n],
      [101, 200n],
      [102, 200n],
    ])) {
      await blockchain.runGetMethod(address, method, [{ type: "int", value }]);
    }
  }
}

main();
