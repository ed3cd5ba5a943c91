// Runs executions again in the sandbox that first ran them, for the fullest log that its emulator can write.
// Standard input has a JSON request on each line; standard output gets each one's log, as a JSON string or null.
"use strict";

const fs = require("node:fs");
const readline = require("node:readline");

const WHOLE_CELLS = 5;

/**
 * @typedef {object} Request
 * @property {string} executor the sandbox's module
 * @property {string | null} pnp the `.pnp.cjs` that it takes to load that, under Yarn's Plug'n'Play
 * @property {string} config
 * @property {object} parameters
 * @property {string} [stack] the arguments of a get method
 * @property {string | null} [libraries]
 * @property {string} [account]
 * @property {string} [message]
 */

/**
 * @param {any} executor
 * @param {Request} request
 * @returns {string}
 */
function log(executor, { config, parameters, stack, libraries, account, message }) {
  if (stack !== undefined) {
    const verbose = JSON.stringify({ ...parameters, verbosity: WHOLE_CELLS });
    return JSON.parse(executor.extractString(executor.invoke("_run_get_method", [verbose, stack, config]))).output.vm_log;
  }
  const emulator = executor.getEmulatorPointer(config, WHOLE_CELLS);
  const { result } = executor.runCommon([emulator, libraries ?? 0, account, message, JSON.stringify(parameters)]);
  return result.vmLog ?? result.vmResults?.vmLog;
}

/** @param {Request} request */
function createExecutor({ executor, pnp }) {
  if (pnp && !process.versions.pnp) require(pnp).setup();
  return require(executor).Executor.create();
}

async function main() {
  const executors = new Map();
  for await (const line of readline.createInterface({ input: fs.createReadStream("", { fd: 0 }) })) {
    /** @type {Request} */
    const request = JSON.parse(line);
    if (!executors.has(request.executor)) executors.set(request.executor, await createExecutor(request));
    let reply = null;
    try {
      reply = log(executors.get(request.executor), request) ?? null;
    } catch {
      // Logging a deep cell overflows the emulator's stack, and ruins it for the next request.
      executors.delete(request.executor);
    }
    await new Promise((written) => process.stdout.write(`${JSON.stringify(reply)}\n`, written));
  }
}

main().catch((error) => {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
});
