// Takes 7 from a till that holds 10, twice. Like the wrappers that Tact writes, it has the code ready-made.
const fs = require("node:fs");
const { beginCell, Cell, contractAddress } = require("@ton/core");
const { Blockchain } = require("@ton/sandbox");

async function main() {
  const [code] = Cell.fromBoc(fs.readFileSync("output/Till_Till.code.boc"));
  const init = { code, data: beginCell().storeUint(10, 8).endCell() };
  const sender = await (await Blockchain.create()).treasury("sender");
  const body = beginCell().storeUint(1, 32).storeUint(7, 8).endCell();
  const message = { to: contractAddress(0, init), init, value: 100000000n, body, bounce: false };
  await sender.send(message);
  await sender.send(message);
}

main();
