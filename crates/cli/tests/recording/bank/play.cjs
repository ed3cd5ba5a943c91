// Puts the bank, or with the argument `func` the pool, through the sandbox. It prints what the sandbox says of each
// transaction, by its hash.
"use strict";

const fs = require("node:fs");
const { Address, beginCell, Cell, comment, contractAddress, toNano } = require("@ton/core");
const { Blockchain } = require("@ton/sandbox");

const read = (name) => fs.readFileSync(`contracts/${name}`, "utf8");
const request = (opcode) => beginCell().storeUint(opcode, 32);
const official = {};

async function compile(entrypointFileName) {
  const result = await require("@ton/tolk-js").runTolkCompiler({ entrypointFileName, fsReadCallback: read });
  if (result.status !== "ok") throw new Error(result.message);
  return Cell.fromBase64(result.codeBoc64);
}

/** Deploys a contract, and gives its address and a function that sends it a body. */
async function deploy(chain, init) {
  const to = contractAddress(0, init);
  const send = async (sender, body, more) => {
    const { transactions } = await sender.send({ to, value: toNano("0.2"), body, ...more });
    for (const transaction of transactions) {
      const sent = transaction.outMessages.values().map((message) => `${message.info.value.coins}`);
      const { computePhase, storagePhase } = transaction.description;
      const fees = { compute: `${computePhase.gasFees ?? 0}`, storage: `${storagePhase?.storageFeesCollected ?? 0}` };
      official[transaction.hash().toString("hex")] = { sent, ...fees };
    }
  };
  await send(await chain.treasury("alice"), Cell.EMPTY, { init, value: toNano(2), bounce: false });
  return { to, send };
}

async function bank(chain) {
  const [alice, bob] = [await chain.treasury("alice"), await chain.treasury("bob")];
  const settings = beginCell().storeUint(2, 8).storeAddress(null);
  const data = beginCell().storeUint(0, 32).storeCoins(0).storeDict(null).storeRef(settings);
  const init = { code: await compile("bank.tolk"), data: data.storeRef(await compile("share.tolk")).endCell() };
  const { to, send } = await deploy(chain, init);
  const pay = (amount, mode) => send(alice, request(0x13).storeCoins(toNano(amount)).storeUint(mode, 8).endCell());

  await send(alice, request(0x11).storeCoins(10).storeBit(true).storeUint(2, 2).storeCoins(300).endCell());
  // What happens between a snapshot and the return to it is no part of the account's past.
  const snapshot = chain.snapshot();
  await send(alice, request(0x11).storeCoins(0).storeBit(false).endCell());
  await chain.loadFrom(snapshot);
  chain.now += 3600;
  await pay("0.5", 1);
  await send(bob, request(0x11).storeCoins(5).storeBit(false).endCell());
  await send(bob, request(0x15).storeCoins(4).endCell());
  await pay("50", 3);
  await pay("50", 17);
  await send(alice, request(0x99).endCell());
  await send(alice, comment("héllo"));
  await chain.runGetMethod(to, "shares");
  await send(alice, request(0x14).endCell(), { value: 1n });
  await send(alice, Cell.EMPTY, { to: new Address(0, Buffer.alloc(32, 7)), value: toNano(3), bounce: false });
  await send(alice, request(0x14).endCell());
}

async function pool(chain) {
  const built = await require("@ton-community/func-js").compileFunc({ targets: ["pool.fc"], sources: read });
  if (built.status !== "ok") throw new Error(built.message);
  const data = beginCell().storeCoins(0).storeUint(0, 8).endCell();
  const { send } = await deploy(chain, { code: Cell.fromBase64(built.codeBoc), data });
  for (const amount of [60, 70]) await send(await chain.treasury("alice"), request(0x21).storeCoins(amount).endCell());
}

Blockchain.create().then(async (chain) => {
  chain.now = 1_800_000_000;
  await (process.argv[2] === "func" ? pool : bank)(chain);
  fs.writeFileSync("official.json", JSON.stringify(official));
});
