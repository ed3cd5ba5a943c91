// Compiles a contract through a callback that adds its folder, and sends it a message.
import { readFileSync } from "node:fs";

import { Address, Cell, toNano } from "@ton/core";
import { Blockchain, createShardAccount, internal } from "@ton/sandbox";
import { runTolkCompiler } from "@ton/tolk-js";

const { codeBoc64 } = await runTolkCompiler({
  entrypointFileName: "dice.tolk",
  fsReadCallback: (name) => readFileSync(`contracts/${name}`, "utf8"),
});
const address = new Address(0, Buffer.alloc(32, 7));
const account = createShardAccount({ address, code: Cell.fromBase64(codeBoc64), data: Cell.EMPTY, balance: toNano(1) });
const chain = await Blockchain.create();
await chain.setShardAccount(address, account);
await chain.sendMessage(internal({ from: address, to: address, value: toNano(1) }));
