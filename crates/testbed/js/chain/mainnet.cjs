// The history of one real block. Most of its traces go on in other blocks, so the stand-in has only parts of them.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { Cell, Dictionary } = require("@ton/core");
const { hashOf, madeUpBlockId, readTransaction } = require("./history.cjs");

/** @typedef {import("./history.cjs").Transaction} Transaction */

/**
 * The masterchain keeps a library's publishers beside it.
 * @type {import("@ton/core").DictionaryValue<Cell>}
 */
const LIBRARY = { parse: (value) => value.preloadRef(), serialize: () => {} };

/** @param {string} decimal */
const bytesOf = (decimal) => Buffer.from(BigInt(decimal).toString(16).padStart(64, "0"), "hex");

/**
 * Each is named by the hash of its first transaction.
 * @param {Transaction[]} transactions
 */
function tracesOf(transactions) {
  /** @type {Record<string, Transaction[]>} */
  const traces = {};
  /** @type {Map<string, Transaction[]>} */
  const byMessage = new Map();
  for (const transaction of transactions) {
    const trace = (transaction.received && byMessage.get(hashOf(transaction.received))) ?? (traces[transaction.hash] = []);
    trace.push(transaction);
    for (const message of transaction.sent) byMessage.set(hashOf(message), trace);
  }
  return traces;
}

/**
 * @param {string} shared the folder of third-party data
 * @returns {import("./history.cjs").History}
 */
function load(shared) {
  /** @param {string} name */
  const read = (name) => fs.readFileSync(path.join(shared, "ton/vectors/mainnet-block", name));
  /** @param {string} name */
  const lines = (name) => read(name).toString().trim().split("\n").map((line) => JSON.parse(line));

  const described = JSON.parse(read("block.json").toString());
  const [latest, keyBlock, hundreds] = described.prev_blocks;
  const ids = new Map();
  for (const [, , seqno, root, file] of [...latest, keyBlock, ...hundreds]) {
    ids.set(Number(seqno), { rootHash: bytesOf(root), fileHash: bytesOf(file) });
  }
  const block = {
    workchain: 0,
    seqno: described.block.seqno,
    ranAgainst: Number(latest[0][2]),
    includedIn: described.master_seqno,
    keyBlock: Number(keyBlock[2]),
    seed: Buffer.from(described.seed, "hex"),
  };
  const transactions = lines("transactions.jsonl").map((line) => readTransaction(Cell.fromBase64(line.transaction), block));
  const [config, libraries] = ["config.boc", "libraries.boc"].map((name) => Cell.fromBoc(read(name))[0]);
  return {
    transactions,
    traces: tracesOf(transactions),
    genesis: new Map(lines("accounts.jsonl").map((line) => [line.address.toLowerCase(), Cell.fromBase64(line.account)])),
    configAt: () => config,
    blockId: (seqno) => ids.get(seqno) ?? madeUpBlockId(seqno),
    libraries: Dictionary.loadDirect(Dictionary.Keys.Buffer(32), LIBRARY, libraries).values(),
    facts: {},
  };
}

module.exports = { load };
