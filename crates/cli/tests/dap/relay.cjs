// A project's own test: sends two messages to the relay whose code is in the file named by the argument.
'use strict';

const fs = require('node:fs');
const { Address, Cell, beginCell, toNano } = require('@ton/core');
const { Blockchain, createShardAccount, internal } = require('@ton/sandbox');

async function main() {
  const [to, from] = [1, 2].map((byte) => new Address(0, Buffer.alloc(32, byte)));
  const [code] = Cell.fromBoc(fs.readFileSync(process.argv[2]));
  const data = beginCell().storeUint(0, 8).endCell();
  const chain = await Blockchain.create();
  await chain.setShardAccount(to, createShardAccount({ address: to, code, data, balance: toNano(1) }));
  for (const left of [2, 0]) {
    const body = beginCell().storeUint(7, 32).storeUint(left, 8).endCell();
    await chain.sendMessage(internal({ from, to, value: toNano(1), body }));
  }
}

main();
