// What the stand-in knows of a network: its transactions, and the blocks and states around them.
"use strict";

const { createHash } = require("node:crypto");
const { beginCell, Dictionary, loadMessage, storeMessage } = require("@ton/core");

/** @typedef {import("@ton/core").Cell} Cell */

/**
 * @typedef {object} Block
 * @property {number} workchain
 * @property {number} seqno
 * @property {number} ranAgainst the masterchain block that it refers to
 * @property {number} includedIn the masterchain block that refers to it
 * @property {number} keyBlock the last one at `ranAgainst`
 * @property {Buffer} seed
 */

/**
 * @typedef {object} Transaction
 * @property {Cell} cell
 * @property {string} hash in hex
 * @property {string} account in raw form
 * @property {bigint} lt
 * @property {Block} block
 * @property {Cell | null} received
 * @property {Cell[]} sent
 * @property {Cell} [after] the `ShardAccount` that it left, if that is known
 */

/**
 * @typedef {object} History
 * @property {Transaction[]} transactions in order of logical time
 * @property {Record<string, Transaction[]>} traces by name
 * @property {Map<string, Cell>} genesis each `ShardAccount` before the first transaction
 * @property {(seqno: number) => Cell} configAt
 * @property {(seqno: number) => {rootHash: Buffer, fileHash: Buffer}} blockId of a masterchain block
 * @property {Cell[]} libraries those that are published now
 * @property {object} facts whatever else its tests need
 */

/** The `ShardAccount` of an address that has none. */
const NO_ACCOUNT = beginCell().storeRef(beginCell().storeBit(false)).storeUint(0, 256 + 64).endCell();

/** @param {Cell} cell */
const hashOf = (cell) => cell.hash().toString("hex");

/** Serializing a configuration takes longer than running a transaction. @type {WeakMap<Cell, string>} */
const serialized = new WeakMap();

/** A cell as base64. @param {Cell} cell */
function boc(cell) {
  const text = serialized.get(cell) ?? cell.toBoc().toString("base64");
  serialized.set(cell, text);
  return text;
}

/** 32 bytes that depend on nothing but `text`. @param {string} text */
const madeUp = (text) => createHash("sha256").update(text).digest();

/** @param {number} seqno */
const madeUpBlockId = (seqno) => ({ rootHash: madeUp(`root ${seqno}`), fileHash: madeUp(`file ${seqno}`) });

/** @param {Cell} message */
const isInternal = (message) => !message.bits.at(0);

/**
 * Its messages are kept as their very cells, since serializing one anew can change its hash.
 * @param {Cell} cell
 * @param {Block} block
 * @returns {Transaction}
 */
function readTransaction(cell, block) {
  const [header, messages] = [cell.beginParse().skip(4), cell.refs[0].beginParse()];
  const account = `${block.workchain}:${header.loadBuffer(32).toString("hex")}`;
  const received = messages.loadMaybeRef();
  const sent = messages.loadDict(Dictionary.Keys.Uint(15), Dictionary.Values.Cell()).values();
  return { cell, hash: hashOf(cell), account, lt: header.loadUintBig(64), block, received, sent };
}

/**
 * The hash of TEP-467, if it is an external message.
 * @param {Cell | null} message
 */
function normalizedHash(message) {
  if (message === null || isInternal(message)) return null;
  const { info, body } = loadMessage(message.beginParse());
  if (info.type !== "external-in") return null;
  const normal = { info: { ...info, src: null, importFee: 0n }, body };
  return hashOf(beginCell().store(storeMessage(normal, { forceRef: true })).endCell());
}

module.exports = { NO_ACCOUNT, boc, hashOf, isInternal, madeUp, madeUpBlockId, normalizedHash, readTransaction };
