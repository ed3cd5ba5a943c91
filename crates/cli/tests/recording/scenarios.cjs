// Puts probe.tolk through one scenario in the sandbox, with no test runner. The first argument names it.
"use strict";

const fs = require("node:fs");
const { Address, beginCell, Cell, contractAddress, Dictionary, storeMessage, storeShardAccount, toNano } = require("@ton/core");
const { Blockchain, createShardAccount, internal } = require("@ton/sandbox");

const SENDER = new Address(0, Buffer.alloc(32, 9));
const START = 1_800_000_000;
const YEAR = 365 * 24 * 3600;

/** @param {number[]} words */
const request = (...words) => words.reduce((builder, word) => builder.storeUint(word, 32), beginCell()).endCell();

async function compile() {
  if (fs.existsSync("probe.hex")) return Cell.fromHex(fs.readFileSync("probe.hex", "utf8"));
  const result = await require("@ton/tolk-js").runTolkCompiler({
    entrypointFileName: "probe.tolk",
    fsReadCallback: (name) => (process.env.MADE_UP ?? "") + fs.readFileSync(`contracts/${name}`, "utf8"),
  });
  if (result.status !== "ok") throw new Error(result.message);
  return Cell.fromBase64(result.codeBoc64);
}

/** The probe at an address, in a blockchain of its own. */
class Probe {
  /**
   * @param {Blockchain} chain
   * @param {Address} address
   */
  constructor(chain, address) {
    this.chain = chain;
    this.address = address;
  }

  /** @param {Cell} code */
  static async deployed(code, workchain = 0) {
    const chain = await Blockchain.create();
    chain.now = START;
    const stateInit = { code, data: Cell.EMPTY };
    const probe = new Probe(chain, contractAddress(workchain, stateInit));
    await probe.send(Cell.EMPTY, { stateInit, bounce: false, value: toNano(5) });
    return probe;
  }

  /**
   * @param {Cell} body
   * @param {Partial<Parameters<typeof internal>[0]>} [more]
   */
  message(body, more) {
    return internal({ from: SENDER, to: this.address, value: toNano(1), body, ...more });
  }

  /**
   * @param {Cell} body
   * @param {Partial<Parameters<typeof internal>[0]>} [more]
   */
  send(body, more) {
    return this.chain.sendMessage(this.message(body, more));
  }

  /** @param {number} byte */
  external(byte) {
    const body = beginCell().storeUint(byte, 8).storeRef(request(1, 2)).endCell();
    return this.chain.sendMessage({ info: { type: "external-in", dest: this.address, importFee: 0n }, body }).catch(() => {});
  }

  /** @param {string} name */
  get(name) {
    return this.chain.runGetMethod(this.address, name).catch(() => {});
  }

  /**
   * Gives the library cell that stands for the code.
   * @param {Cell} code
   */
  publish(code) {
    const libraries = Dictionary.empty(Dictionary.Keys.Buffer(32), Dictionary.Values.Cell()).set(code.hash(), code);
    this.chain.libs = beginCell().storeDictDirect(libraries).endCell();
    return new Cell({ exotic: true, bits: beginCell().storeUint(2, 8).storeBuffer(code.hash()).endCell().bits });
  }

  /** @param {number} version */
  runOnTvm(version) {
    const config = Dictionary.loadDirect(Dictionary.Keys.Int(32), Dictionary.Values.Cell(), this.chain.config);
    config.set(8, beginCell().storeUint(0xc4, 8).storeUint(version, 32).storeUint(0x1ee, 64).endCell());
    this.chain.setConfig(beginCell().storeDictDirect(config).endCell());
  }
}

/** @type {Record<string, (code: Cell) => Promise<unknown>>} */
const SCENARIOS = {
  async kinds(code) {
    const probe = await Probe.deployed(code);
    probe.chain.now = START + YEAR;
    await probe.send(request(0), { ec: [[7, 500n]], forwardFee: 1234n });
    probe.chain.now = START + 2 * YEAR;
    await probe.external(1);
    await probe.external(2);
    await probe.send(request(1), { value: toNano("0.01") });
    await probe.send(request(2));
    await probe.send(request(3));
    const block = { workchain: -1, shard: 1n, seqno: 2, rootHash: Buffer.alloc(32, 3), fileHash: Buffer.alloc(32, 4) };
    probe.chain.prevBlocks = { lastMcBlocks: [block], prevKeyBlock: block };
    await probe.get("world");

    const system = await Probe.deployed(code, -1);
    await system.chain.runTickTock(system.address, "tick");
    await system.chain.runTickTock(system.address, "tock");

    // In debt for storage, with its code in a library.
    const library = probe.publish(code);
    const debtor = new Probe(probe.chain, new Address(0, Buffer.alloc(32, 5)));
    const account = createShardAccount({ address: debtor.address, code: library, data: Cell.EMPTY, balance: 10n });
    if (account.account) account.account.storageStats = { used: { cells: 9n, bits: 900n }, lastPaid: START, storageExtra: null };
    await probe.chain.setShardAccount(debtor.address, account);
    await debtor.send(request(0));
    await debtor.get("world");
  },

  // This sandbox's emulator runs every later version as 12.
  async outdated(code) {
    const probe = await Probe.deployed(code);
    probe.runOnTvm(13);
    await probe.send(request(7), { bounce: false });
    await probe.send(request(5, 40, 1200), { bounce: false });
    await probe.send(request(6), { bounce: false });
    await probe.send(request(5, 300, 0), { bounce: false });
    await probe.get("versioned");
  },

  async versioned(code) {
    const probe = await Probe.deployed(code);
    probe.runOnTvm(13);
    await probe.get("versioned");
  },

  async library() {
    const probe = new Probe(await Blockchain.create(), new Address(0, Buffer.alloc(32, 5)));
    const nop = beginCell().storeUint(0, 8).endCell();
    const account = createShardAccount({ address: probe.address, code: probe.publish(nop), data: Cell.EMPTY, balance: toNano(1) });
    await probe.chain.setShardAccount(probe.address, account);
    for (const version of [8, 9]) {
      probe.runOnTvm(version);
      await probe.send(Cell.EMPTY);
    }
    // The emulator still has them.
    probe.chain.libs = undefined;
    await probe.send(Cell.EMPTY);
  },

  async saved(code) {
    const probe = await Probe.deployed(code);
    probe.chain.now = START + YEAR;
    probe.chain.random = Buffer.alloc(32, 1);
    await probe.chain.setVerbosityForAddress(probe.address, { vmLogs: "vm_logs_gas", print: false });
    /** @param {(builder: import("@ton/core").Builder) => void} store */
    const boc = (store) => beginCell().store(store).endCell().toBoc().toString("base64");
    const account = boc(storeShardAccount((await probe.chain.getContract(probe.address)).account));
    const message = probe.message(request(4));
    const [transaction] = (await probe.chain.sendMessage(message)).transactions;
    const config = probe.chain.configBase64;
    const saved = { account, message: boc(storeMessage(message)), config, now: probe.chain.now, lt: `${transaction.lt}` };
    fs.writeFileSync("inputs.json", JSON.stringify(saved));
    const checked = { account, config, randomSeed: "01".repeat(32), transaction: transaction.raw.toBoc().toString("hex") };
    fs.writeFileSync("checked.json", JSON.stringify(checked));
    fs.writeFileSync("vm.log", transaction.vmLogs);
    fs.writeFileSync("code.hex", code.toBoc().toString("hex"));
  },

  // Transactions with all of their inputs, for a test to spoil one at a time.
  async inputs(code) {
    /** @param {(builder: import("@ton/core").Builder) => void} store */
    const boc = (store) => beginCell().store(store).endCell().toBoc().toString("base64");
    /** @type {(name: string, probe: Probe, run: () => Promise<any>, more?: object) => Promise<void>} */
    const save = async (name, probe, run, more) => {
      const account = async () => boc(storeShardAccount((await probe.chain.getContract(probe.address)).account));
      probe.chain.now = (probe.chain.now ?? START) + 1000;
      probe.chain.random = Buffer.alloc(32, 1);
      const before = await account();
      const transaction = (await run()).transactions[0].raw.toBoc().toString("base64");
      const saved = { account: before, transaction, config: probe.chain.configBase64, randomSeed: "01".repeat(32), ...more };
      fs.writeFileSync(`${name}.json`, JSON.stringify(saved, (_, value) => (typeof value === "bigint" ? `${value}` : value)));
      fs.writeFileSync(`${name}.after`, await account());
    };
    const probe = await Probe.deployed(code);
    await save("sends", probe, () => probe.send(request(2)));

    const system = await Probe.deployed(code, -1);
    await save("tock", system, () => system.chain.runTickTock(system.address, "tock"));

    // `PREVKEYBLOCK THIRD THROWANY`, in a library.
    const reader = new Probe(probe.chain, new Address(0, Buffer.alloc(32, 5)));
    const library = probe.publish(beginCell().storeBuffer(Buffer.from("f834016f12f2f0", "hex")).endCell());
    const account = createShardAccount({ address: reader.address, code: library, data: Cell.EMPTY, balance: toNano(1) });
    await probe.chain.setShardAccount(reader.address, account);
    const block = { workchain: -1, shard: 1n << 63n, seqno: 321, rootHash: Buffer.alloc(32, 3), fileHash: Buffer.alloc(32, 4) };
    probe.chain.prevBlocks = { lastMcBlocks: [block], prevKeyBlock: block };
    const more = { prevBlocksInfo: probe.chain.prevBlocks, libs: probe.chain.libs?.toBoc().toString("base64") };
    await save("reads", reader, () => reader.send(Cell.EMPTY), more);
  },

  async meddling(code) {
    const probe = await Probe.deployed(code);
    (await probe.chain.getContract(probe.address)).balance = toNano(7);
    await probe.send(request(0));
    const account = createShardAccount({ address: probe.address, code, data: request(9), balance: toNano(7) });
    await probe.chain.setShardAccount(probe.address, account);
    await probe.send(request(0));
  },

  async killed(code) {
    const probe = await Probe.deployed(code);
    await probe.send(request(0));
    process.kill(process.pid, "SIGKILL");
  },

  async waiting(code) {
    const probe = await Probe.deployed(code);
    await probe.send(request(0));
    await new Promise((closed) => process.stdin.resume().on("end", closed));
  },

  async many(code) {
    const probe = await Probe.deployed(code);
    for (let sent = 1; sent < 100; sent += 1) await probe.send(request(0));
  },

  async stoppable(code) {
    const probe = await Probe.deployed(code);
    for (const signal of ["SIGTERM", "SIGHUP"]) {
      process.on(signal, async () => {
        await probe.send(request(0));
        console.log(signal);
        process.exit(0);
      });
    }
    console.log("ready");
    setTimeout(() => {}, 300_000);
  },

  async log(code) {
    const probe = await Probe.deployed(code);
    const options = { verbosity: /** @type {const} */ ("full_location"), stack: [], data: Cell.EMPTY, debugEnabled: false };
    const world = { address: probe.address, unixTime: START, balance: 0n, randomSeed: Buffer.alloc(32), gasLimit: 10_000n };
    const config = probe.chain.configBase64;
    const stack = [{ type: /** @type {const} */ ("int"), value: BigInt(process.argv[3]) }];
    const { output } = await probe.chain.executor.runGetMethod({ ...options, ...world, code, config, stack, methodId: 0 });
    console.log(output.success && output.vm_log);
  },
};

compile().then(SCENARIOS[process.argv[2]]);
