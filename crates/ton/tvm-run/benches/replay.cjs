// Runs transactions in the sandbox's executor with no log, as `Blockchain` does by default: `node replay.cjs FILE.json`.
// Prints the CPU microseconds of the better of two rounds, so that compiling the emulator is not counted.
'use strict';

const fs = require('node:fs');
const { Cell } = require('@ton/core');
const { Executor } = require('@ton/sandbox');

/**
 * Cells are bags of cells in base64, and `hash` is that of the official transaction.
 * @typedef {{config: number, libs: string | null, account: string, message: string, now: number, lt: string,
 *   seed: string, ignoreChksig: boolean, hash: string | null}} Transaction
 */

/**
 * @param {Executor} executor
 * @param {string} config
 * @param {Transaction} transaction
 * @returns {Promise<number>} the CPU microseconds in the executor
 */
async function run(executor, config, transaction) {
    const inputs = {
        config,
        libs: transaction.libs ? Cell.fromBase64(transaction.libs) : null,
        verbosity: /** @type {const} */ ('short'),
        shardAccount: transaction.account,
        message: Cell.fromBase64(transaction.message),
        now: transaction.now,
        lt: BigInt(transaction.lt),
        randomSeed: Buffer.from(transaction.seed, 'hex'),
        ignoreChksig: transaction.ignoreChksig,
        debugEnabled: false,
    };
    const before = process.cpuUsage();
    const { result } = await executor.runTransaction(inputs);
    const { user, system } = process.cpuUsage(before);
    const hash = result.success ? Cell.fromBase64(result.transaction).hash().toString('hex') : null;
    if (hash !== transaction.hash) throw new Error(`the sandbox gave ${hash} in place of ${transaction.hash}`);
    return user + system;
}

async function main() {
    /** @type {{configs: string[], transactions: Transaction[]}} */
    const { configs, transactions } = JSON.parse(fs.readFileSync(process.argv[2], 'utf8'));
    const executor = await Executor.create();
    const rounds = [0, 0];
    for (const round of rounds.keys()) {
        for (const transaction of transactions) rounds[round] += await run(executor, configs[transaction.config], transaction);
    }
    console.log(Math.min(...rounds));
}

main();
