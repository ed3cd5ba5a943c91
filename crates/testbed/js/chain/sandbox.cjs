// A history that the official emulator plays, block by block. Its traces, in order:
//
//   deploy   Alice deploys the till.
//   paid     Alice orders 60, and the vault, whose code is a library, stores it.
//   early    Alice writes to an account whose library is published only later, and her message bounces.
//   crowd    Bob makes 30 deposits.
//   draw     Bob has the till read the seed and the previous blocks.
//   bounce   Alice orders 70: wallet, till, vault (exit code 90), till (bounced), wallet. It takes three blocks, and the
//            prices change before the last. `crowd` and `draw` are in an earlier block under the same masterchain block.
//   tick     A till in the masterchain draws.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { compileFunc } = require("@ton-community/func-js");
const ton = require("@ton/core");
const { Executor, TreasuryContract, createShardAccount, defaultConfig } = require("@ton/sandbox");
const { runTolkCompiler } = require("@ton/tolk-js");
const { NO_ACCOUNT, boc, hashOf, isInternal, madeUp, madeUpBlockId, readTransaction } = require("./history.cjs");

const { beginCell, Cell, contractAddress, Dictionary, toNano } = ton;

/** @typedef {import("./history.cjs").Block} Block */
/** @typedef {import("./history.cjs").Transaction} Transaction */

/** The masterchain blocks that set the first prices and the second. */
const KEY_BLOCKS = [870, 1003];
const [MASTERCHAIN_GAS, BASECHAIN_GAS] = [20, 21];

/** @param {string} name */
const read = (name) => fs.readFileSync(path.join(__dirname, name), "utf8");

/** @param {number} seqno */
const keyBlockAt = (seqno) => KEY_BLOCKS[seqno < KEY_BLOCKS[1] ? 0 : 1];

/** @param {ton.ShardAccount} account */
const accountCell = (account) => beginCell().store(ton.storeShardAccount(account)).endCell();

/** @param {ton.Cell} code */
const libraryCell = (code) => beginCell().storeUint(2, 8).storeBuffer(code.hash()).endCell({ exotic: true });

/** Each contract's code, and its sources as a verifier gives them. */
async function compile() {
  const till = await runTolkCompiler({ entrypointFileName: "till.tolk", fsReadCallback: read });
  if (till.status !== "ok") throw new Error(till.message);
  const vault = await compileFunc({ targets: ["vault.fc"], sources: read });
  if (vault.status !== "ok") throw new Error(vault.message);
  /** @type {(base64: string, language: string, version: string, names: string[]) => {code: ton.Cell, hash: string, bundle: object}} */
  const contract = (base64, language, version, names) => {
    const files = names.map((name) => ({ path: `contracts/${name}`, content: read(name), include_in_command: null }));
    const compiler = { language, version, params: { compiler_version: version } };
    const code = Cell.fromBase64(base64);
    return { code, hash: hashOf(code), bundle: { entrypoint: files[0].path, compiler, source_map: null, files } };
  };
  return {
    till: contract(till.codeBoc64, "tolk", "1.4.2", ["till.tolk"]),
    vault: contract(vault.codeBoc, "func", "0.4.6", ["vault.fc", "words.fc"]),
  };
}

/** The sandbox's configuration until the second key block, and from then on one with dearer gas. */
function configs() {
  const first = Cell.fromBase64(defaultConfig);
  const parameters = Dictionary.loadDirect(Dictionary.Keys.Int(32), Dictionary.Values.Cell(), first);
  parameters.set(BASECHAIN_GAS, parameters.get(MASTERCHAIN_GAS) ?? Cell.EMPTY);
  const second = beginCell().storeDictDirect(parameters).endCell();
  return (/** @type {number} */ seqno) => (seqno < KEY_BLOCKS[1] ? first : second);
}

/** What `PREVBLOCKSINFOTUPLE` gives in a block. @param {Block} block */
function previousBlocks({ ranAgainst, keyBlock }) {
  /** @param {number} seqno */
  const id = (seqno) => ({ workchain: -1, shard: 1n << 63n, seqno, ...madeUpBlockId(seqno) });
  /** @type {(newest: number, step: number) => ReturnType<typeof id>[]} */
  const list = (newest, step) => Array.from({ length: 16 }, (_, index) => id(newest - step * index)).filter((it) => it.seqno >= 0);
  return { lastMcBlocks: list(ranAgainst, 1), prevKeyBlock: id(keyBlock), lastMcBlocks100: list(ranAgainst - (ranAgainst % 100), 100) };
}

/** Runs transactions, and keeps them. */
class Network {
  /** @type {Transaction[]} */ transactions = [];
  /** @type {Record<string, Transaction[]>} */ traces = {};
  /** @type {Map<string, ton.Cell>} */ genesis = new Map();
  /** @type {{trace: string, message: ton.Cell}[]} */ queue = [];
  libraries = Dictionary.empty(Dictionary.Keys.Buffer(32), Dictionary.Values.Cell());
  configAt = configs();
  blocks = 0;
  lt = 0n;

  /** @param {Executor} executor */
  constructor(executor) {
    this.executor = executor;
    this.block = this.nextBlock(0, 999, 1001);
  }

  /** @type {(workchain: number, ranAgainst: number, includedIn: number) => Block} */
  nextBlock(workchain, ranAgainst, includedIn) {
    const seqno = workchain === -1 ? includedIn : 5000 + this.blocks;
    this.lt = BigInt(++this.blocks) * 1_000_000n;
    return (this.block = { workchain, seqno, ranAgainst, includedIn, keyBlock: keyBlockAt(ranAgainst), seed: madeUp(`seed ${seqno}`) });
  }

  /** Puts an account into the first state. @type {(workchain: number, init: {code: ton.Cell, data: ton.Cell}) => ton.Address} */
  plant(workchain, init) {
    const address = contractAddress(workchain, init);
    this.genesis.set(address.toRawString(), accountCell(createShardAccount({ address, ...init, balance: toNano(1000) })));
    return address;
  }

  /** Queues an external message. @type {(trace: string, wallet: TreasuryContract, messages: ton.MessageRelaxed[]) => void} */
  send(trace, wallet, messages) {
    const external = ton.external({ to: wallet.address, body: wallet.createTransfer({ messages }) });
    this.queue.push({ trace, message: beginCell().store(ton.storeMessage(external)).endCell() });
  }

  /** Delivers so many messages in the current block, or all. */
  async deliver(count = Infinity) {
    for (let next; count-- > 0 && (next = this.queue.shift()); ) {
      const to = /** @type {ton.Address} */ (ton.loadMessage(next.message.beginParse()).info.dest);
      await this.run(next.trace, to, next.message);
    }
  }

  /** Without a message it is a tick. @type {(trace: string, address: ton.Address, message?: ton.Cell) => Promise<void>} */
  async run(trace, address, message) {
    const account = address.toRawString();
    const before = this.transactions.findLast((earlier) => earlier.account === account)?.after ?? this.genesis.get(account);
    const inputs = {
      config: boc(this.configAt(this.block.ranAgainst)),
      libs: beginCell().storeDictDirect(this.libraries).endCell(),
      verbosity: /** @type {const} */ ("short"),
      shardAccount: boc(before ?? NO_ACCOUNT),
      now: 1_800_000_000 + 5 * this.blocks,
      lt: (this.lt += 100n),
      randomSeed: this.block.seed,
      ignoreChksig: false,
      debugEnabled: false,
      prevBlocksInfo: previousBlocks(this.block),
    };
    const { result } = await (message ? this.executor.runTransaction({ ...inputs, message }) : this.executor.runTickTock({ ...inputs, which: "tick" }));
    if (!result.success) throw new Error(`${trace}: ${result.error}`);
    const transaction = { ...readTransaction(Cell.fromBase64(result.transaction), this.block), after: Cell.fromBase64(result.shardAccount) };
    this.transactions.push(transaction);
    (this.traces[trace] ??= []).push(transaction);
    this.queue.push(...transaction.sent.filter(isInternal).map((message) => ({ trace, message })));
  }
}

/** @returns {Promise<import("./history.cjs").History>} */
async function load() {
  const [{ till, vault }, network] = [await compile(), new Network(await Executor.create())];
  const [alice, bob] = [1n, 2n].map((id) => TreasuryContract.create(0, id));
  for (const wallet of [alice, bob]) network.plant(0, /** @type {{code: ton.Cell, data: ton.Cell}} */ (wallet.init));
  const vaultAddress = network.plant(0, { code: libraryCell(vault.code), data: beginCell().storeUint(0, 32).endCell() });
  network.libraries.set(vault.code.hash(), vault.code);
  const lateCode = beginCell().storeUint(0x70, 8).endCell();
  const late = network.plant(0, { code: libraryCell(lateCode), data: Cell.EMPTY });
  const init = { code: till.code, data: beginCell().storeUint(0, 32 + 256).storeAddress(vaultAddress).storeAddress(null).endCell() };
  const [to, clock] = [contractAddress(0, init), network.plant(-1, init)];
  /** @type {(opcode: number, amount: number) => ton.MessageRelaxed} */
  const request = (opcode, amount) => ton.internal({ to, value: toNano(1), body: beginCell().storeUint(opcode, 32).storeUint(amount, 32).endCell() });

  network.send("deploy", alice, [ton.internal({ to, value: toNano(5), init, bounce: false })]);
  await network.deliver();

  network.nextBlock(0, 1000, 1002);
  network.send("paid", alice, [request(0x12, 60)]);
  network.send("early", alice, [ton.internal({ to: late, value: toNano(1) })]);
  await network.deliver();
  network.libraries.set(lateCode.hash(), lateCode);

  network.nextBlock(0, 1001, 1003);
  network.send("crowd", bob, Array.from({ length: 30 }, (_, index) => request(0x11, index)));
  network.send("draw", bob, [request(0x13, 0)]);
  await network.deliver();

  network.nextBlock(0, 1002, 1003);
  network.send("bounce", alice, [request(0x12, 70)]);
  await network.deliver(2);
  network.nextBlock(0, 1002, 1004);
  await network.deliver(1);
  network.nextBlock(0, 1003, 1005);
  await network.deliver();

  network.nextBlock(-1, 1005, 1006);
  await network.run("tick", clock);

  const { transactions, traces, genesis, configAt } = network;
  const contracts = { till: { hash: till.hash, bundle: till.bundle }, vault: { hash: vault.hash, bundle: vault.bundle } };
  const accounts = { alice: alice.address.toRawString(), till: to.toRawString(), vault: vaultAddress.toRawString() };
  return { transactions, traces, genesis, configAt, blockId: madeUpBlockId, libraries: network.libraries.values(), facts: { contracts, accounts } };
}

module.exports = { load };
