// A suite for Jest, with one red test among green ones. Its texts would be markup if they were not kept as text.
"use strict";

const fs = require("node:fs");
const { beginCell, Cell, contractAddress, toNano } = require("@ton/core");
const { Blockchain } = require("@ton/sandbox");
const { runTolkCompiler } = require("@ton/tolk-js");

const { beforeAll, expect, test } = globalThis;
const MARKUP = "</script><img src=x onerror=alert(1)>";

/** Sends the shop an order, and gives its exit code. @type {(count: number) => Promise<number>} */
let order;

beforeAll(async () => {
  const fsReadCallback = (name) => fs.readFileSync(name, "utf8");
  const { codeBoc64 } = await runTolkCompiler({ entrypointFileName: "shop.tolk", fsReadCallback });
  const init = { code: Cell.fromBase64(codeBoc64), data: beginCell().storeCoins(0).endCell() };
  const chain = await Blockchain.create();
  chain.now = 1_800_000_000;
  const buyer = await chain.treasury("<b>buyer");
  order = async (count) => {
    const body = beginCell().storeUint(0x31, 32).storeUint(count, 8).storeStringRefTail(MARKUP).endCell();
    const { transactions } = await buyer.send({ to: contractAddress(0, init), value: toNano(1), init, body });
    return transactions[1].description.computePhase.exitCode;
  };
});

test("sells one", async () => expect(await order(1)).toBe(0));

test(`sells five ${MARKUP}`, async () => {
  if ((await order(5)) !== 0) throw new Error(`it was refused ${MARKUP}`);
});

test("sells two", async () => expect(await order(2)).toBe(0));
