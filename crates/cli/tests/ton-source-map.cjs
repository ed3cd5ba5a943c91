// Runs the example wallet on the official emulator, and looks up every step of its logs with `ton-source-map`.
// Takes the path of the wallet's export. Prints, for each execution, its outcome and what each step was found to be.
"use strict";

const fs = require("node:fs");
const { Address, Cell, beginCell, contractAddress, toNano } = require("@ton/core");
const { Blockchain, GetMethodError, createShardAccount, internal } = require("@ton/sandbox");
const { findHighlevelLocations } = require("ton-source-map");

/** @type {import("ton-source-map").SourceMap} */
const sourceMap = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
const code = Cell.fromBase64(sourceMap.recompiledCode);
const [minter, alice, bob] = [1, 2, 3].map((byte) => new Address(0, Buffer.alloc(32, byte)));

/** @param {Address} owner */
function emptyWallet(owner) {
  const data = beginCell().storeCoins(0).storeCoins(0).storeAddress(owner).storeAddress(minter).endCell();
  return { code, data, address: contractAddress(0, { code, data }) };
}

/**
 * @param {number} exitCode
 * @param {string} log
 */
function execution(exitCode, log) {
  const logged = log.matchAll(/stack: \[(.*)\]\s*\ncode cell hash: ?([0-9A-F]{64}) offset: ?(\d+)\nexecute (.*)/g);
  const steps = [...logged].map(([, stack, hash, offset, instruction]) => ({
    instruction: instruction.trim(),
    stack: stack.trim(),
    found: findHighlevelLocations(sourceMap, hash, Number(offset)),
    foundInLowerCase: findHighlevelLocations(sourceMap, hash.toLowerCase(), Number(offset)).length,
  }));
  return { exitCode, steps };
}

async function main() {
  const chain = await Blockchain.create();
  chain.verbosity = { ...chain.verbosity, print: false, vmLogs: "vm_logs_full" };
  const wallet = emptyWallet(alice);
  await chain.setShardAccount(wallet.address, createShardAccount({ ...wallet, balance: toNano(1) }));

  /**
   * @param {Address} from
   * @param {number} opcode
   * @param {number} amount
   * @param {Address | null} address
   */
  const send = async (from, opcode, amount, address) => {
    const body = beginCell().storeUint(opcode, 32).storeUint(0, 64).storeCoins(amount).storeAddress(address).endCell();
    const { transactions } = await chain.sendMessage(internal({ from, to: wallet.address, value: toNano(1), body }));
    const { description, vmLogs } = transactions[0];
    if (description.type !== "generic" || description.computePhase.type !== "vm") throw new Error("no code ran");
    return execution(description.computePhase.exitCode, vmLogs);
  };
  /** @param {bigint[]} values */
  const simulate = async (...values) => {
    const stack = values.map((value) => /** @type {const} */ ({ type: "int", value }));
    const { exitCode, vmLogs } = await chain.runGetMethod(wallet.address, "simulateTransfer", stack).catch((error) => {
      if (error instanceof GetMethodError) return error;
      throw error;
    });
    return execution(exitCode, vmLogs);
  };
  /** @param {Address} owner */
  const balanceOf = async (owner) =>
    (await chain.runGetMethod(emptyWallet(owner).address, "balance")).stackReader.readNumber();

  const [TRANSFER, DEPOSIT] = [0x53540001, 0x53540002];
  const report = {
    mint: await send(minter, DEPOSIT, 1000, null),
    transfer: await send(alice, TRANSFER, 250, bob),
    theft: await send(bob, TRANSFER, 1, bob),
    overdraft: await simulate(100n, 100n),
    balances: [await balanceOf(alice), await balanceOf(bob)],
  };
  console.log(JSON.stringify(report));
}

main();
