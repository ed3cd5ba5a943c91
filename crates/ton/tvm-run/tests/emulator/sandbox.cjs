// Runs a batch of executions on TON's own emulator: `node sandbox.cjs BATCH.json` prints a JSON array of answers.
'use strict';

const fs = require('node:fs');
const { Address, Cell, beginCell, loadTransaction, storeShardAccount } = require('@ton/core');
const { Executor, createShardAccount, defaultConfig } = require('@ton/sandbox');

/**
 * Cells are bags of cells in base64. With `message` it is a transaction, and otherwise a get method.
 * @typedef {{code: string, data: string, libraries: string, stack: string, method: number, gas: number,
 *   message?: string}} Case
 * @typedef {{config: string | null, address: string, now: number, balance: string, logicalTime: number,
 *   verbosity: number, cases: Case[]}} Batch
 */

/**
 * The executor's own `runGetMethod` cannot pass continuations, so this calls what it calls.
 * @param {Executor} executor
 * @param {Batch} batch
 * @param {Case} input
 */
function getMethod(executor, batch, input) {
    const parameters = JSON.stringify({
        code: input.code,
        data: input.data,
        verbosity: batch.verbosity,
        libs: input.libraries,
        address: batch.address,
        unixtime: batch.now,
        balance: batch.balance,
        rand_seed: '00'.repeat(32),
        gas_limit: String(input.gas),
        method_id: input.method,
        debug_enabled: false,
    });
    const pointer = executor.invoke('_run_get_method', [parameters, input.stack, batch.config ?? defaultConfig]);
    const { output, message } = JSON.parse(executor['extractString'](pointer));
    if (!output?.success) throw new Error(output?.error ?? message);
    // A get method reports no step count. From verbosity 2 on, each step that TVM counts logs one of these lines.
    const steps = output.vm_log.match(/^(code cell hash|execute implicit RET|handling exception|unhandled out-of-gas)/gm);
    return { exitCode: output.vm_exit_code, gas: Number(output.gas_used), steps: steps?.length ?? 0, stack: output.stack };
}

/**
 * @param {Executor} executor
 * @param {Batch} batch
 * @param {Case} input
 * @param {string} message
 */
async function transaction(executor, batch, input, message) {
    const account = createShardAccount({
        address: Address.parse(batch.address),
        code: Cell.fromBase64(input.code),
        data: Cell.fromBase64(input.data),
        balance: BigInt(batch.balance),
    });
    const { result, logs } = await executor.runTransaction({
        config: batch.config ?? defaultConfig,
        libs: null,
        verbosity: 'short',
        shardAccount: beginCell().store(storeShardAccount(account)).endCell().toBoc().toString('base64'),
        message: Cell.fromBase64(message),
        now: batch.now,
        lt: BigInt(batch.logicalTime),
        randomSeed: Buffer.alloc(32),
        ignoreChksig: false,
        debugEnabled: false,
    });
    if (!result.success) {
        if (!result.vmResults) throw new Error(result.error);
        const counts = /steps: (\d+) gas: used=(\d+)/.exec(logs);
        return { exitCode: result.vmResults.vmExitCode, gas: Number(counts?.[2]), steps: Number(counts?.[1]) };
    }
    const { description } = loadTransaction(Cell.fromBase64(result.transaction).beginParse());
    if (description.type !== 'generic' || description.computePhase.type !== 'vm') throw new Error('nothing ran');
    const { exitCode, gasUsed, vmSteps } = description.computePhase;
    return { exitCode, gas: Number(gasUsed), steps: vmSteps, actions: result.actions };
}

async function main() {
    /** @type {Batch} */
    const batch = JSON.parse(fs.readFileSync(process.argv[2], 'utf8'));
    let executor = await Executor.create();
    const answers = [];
    for (const input of batch.cases) {
        const before = process.cpuUsage();
        try {
            const answer = input.message
                ? await transaction(executor, batch, input, input.message)
                : getMethod(executor, batch, input);
            const { user, system } = process.cpuUsage(before);
            answers.push({ Ok: { ...answer, cpuMicroseconds: user + system } });
        } catch (error) {
            answers.push({ Err: String(error) });
            // A failed assertion leaves the emulator's memory in any state.
            if (error instanceof Error && error.name === 'RuntimeError') executor = await Executor.create();
        }
    }
    process.stdout.write(JSON.stringify(answers));
}

main();
