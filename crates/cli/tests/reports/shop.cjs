// Sends the code in the file that the first argument names a message for each further one, which is `OPCODE:NUMBER`.
// Prints the official gas and fees of each.
"use strict";

const { readFileSync } = require("node:fs");
const { Address, Cell, beginCell, toNano } = require("@ton/core");
const { Blockchain, createShardAccount, internal } = require("@ton/sandbox");

async function main() {
  const [to, from] = [1, 2].map((byte) => new Address(0, Buffer.alloc(32, byte)));
  const [code] = Cell.fromBoc(readFileSync(process.argv[2]));
  const chain = await Blockchain.create();
  await chain.setShardAccount(to, createShardAccount({ address: to, code, data: Cell.EMPTY, balance: toNano(1) }));
  const official = [];
  for (const message of process.argv.slice(3)) {
    const [opcode, number] = message.split(":").map(Number);
    const body = beginCell().storeUint(opcode, 32).storeUint(number, 32).endCell();
    const { transactions } = await chain.sendMessage(internal({ from, to, value: toNano(1), bounce: false, body }));
    const [{ description, totalFees }] = transactions;
    official.push([Number(description.computePhase.gasUsed), Number(totalFees.coins)]);
  }
  console.log(JSON.stringify(official));
}

main();
