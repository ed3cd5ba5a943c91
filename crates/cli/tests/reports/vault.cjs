// Uses the example vault on the sandbox, for as many rounds as its second argument says, and prints each official
// `gasUsed`. The first argument is the vault's code.
"use strict";

const { readFileSync } = require("node:fs");
const { Cell, beginCell, contractAddress, toNano } = require("@ton/core");
const { Blockchain } = require("@ton/sandbox");

async function main() {
  const blockchain = await Blockchain.create();
  /** @type {number[]} */
  const gas = [];
  /** @type {(transactions: import("@ton/core").Transaction[]) => void} */
  const note = (transactions) => {
    for (const { description } of transactions) {
      if (description.type === "generic" && description.computePhase.type === "vm") {
        gas.push(Number(description.computePhase.gasUsed));
      }
    }
  };

  const owner = await blockchain.treasury("owner", { predeploy: false });
  const [code] = Cell.fromBoc(readFileSync(process.argv[2]));
  const init = { code, data: beginCell().storeAddress(owner.address).storeUint(0, 64).endCell() };
  const to = contractAddress(0, init);
  /** @type {(tons: string, body: import("@ton/core").Builder, bounce?: boolean) => Promise<void>} */
  const send = async (tons, body, bounce = true) =>
    note((await owner.send({ to, init, bounce, value: toNano(tons), body: body.endCell() })).transactions);

  for (let round = 0; round < Number(process.argv[3]); round++) {
    const deposit = beginCell().storeUint(1, 32);
    await send("1", deposit);
    // The first is refused and bounces, and the second runs out of gas.
    await send("0.05", deposit);
    await send("0.0002", deposit, false);
    await send(
      "0.05",
      beginCell()
        .storeUint(2, 32)
        .storeCoins(1e7 + round)
        .storeAddress(owner.address),
    );
    gas.push(Number((await blockchain.runGetMethod(to, "counters")).gasUsed));
  }
  console.log(JSON.stringify(gas));
}

main();
