// One execution that can be told from all others: a get method with the given id, on code that returns at once.
"use strict";

const { Address, beginCell, Cell } = require("@ton/core");
const { Blockchain, createShardAccount } = require("@ton/sandbox");

const address = new Address(0, Buffer.alloc(32, 7));
const code = beginCell().storeUint(0, 8).endCell();

const chain = Blockchain.create().then(async (chain) => {
  await chain.setShardAccount(address, createShardAccount({ address, code, data: Cell.EMPTY, balance: 1n }));
  return chain;
});

/** @param {number} id */
module.exports = async (id) => void (await (await chain).runGetMethod(address, id));

if (require.main === module) module.exports(Number(process.argv[2]));
