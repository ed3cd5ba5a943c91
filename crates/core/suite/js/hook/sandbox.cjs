// Watches the strings that cross into the sandbox's emulator, so that nothing is serialized twice.
"use strict";

const path = require("node:path");

const { manifest, pnpRuntime } = require("./packages.cjs");
const { currentPlace } = require("./places.cjs");
const { intern, report, send } = require("./spool.cjs");
const { wrap } = require("./wrap.cjs");

/**
 * Reports each call of these methods as an execution that is lost.
 * @param {any} executor
 * @param {string[]} methods
 * @param {string} reason
 */
function countAsLost(executor, methods, reason) {
  for (const method of methods.filter((name) => executor[name])) {
    wrap(executor, method, (run) => function (...args) {
      report(() => ({ lost: reason }));
      return run.apply(this, args);
    });
  }
}

/**
 * Nothing if the emulator refused the message before it ran any code.
 * @param {any[]} args those of `runCommon`
 * @param {any} reply
 */
function transactionCall([, libraries, account, message], reply) {
  const { transaction, shardAccount, vmResults } = reply.result;
  if (!transaction && !vmResults) return undefined;
  // Asked for a seed of zeros, as it is by default, the emulator draws one and tells only its log.
  const seed = /block random seed set to ([0-9A-F]{64})/.exec(reply.logs)?.[1];
  const [, steps, gas] = /steps: (\d+) gas: used=(\d+)/.exec(reply.logs) ?? [];
  const rejection = vmResults && { exit_code: vmResults.vmExitCode, steps: Number(steps), gas: Number(gas) };
  return { libraries: intern(libraries), account, message, seed, transaction, after: shardAccount, rejection };
}

/** @type {import("./loaders.cjs").Watcher} */
function watchSandbox(exports, file, realm) {
  const { name, version = "" } = manifest(path.resolve(file, "../../.."));
  if (!name?.endsWith("/sandbox")) return;
  const executor = exports.Executor?.prototype ?? {};
  const missing = ["invoke", "runCommon", "runGetMethod", "getEmulatorPointer"].find((method) => !executor[method]);
  send({ sandbox: { version, missing } });
  if (missing) {
    countAsLost(executor, ["runTransaction", "runTickTock", "runGetMethod"], `@ton/sandbox ${version} is not supported`);
    return;
  }
  countAsLost(executor, ["sbsTransactionSetup", "sbsGetMethodSetup"], "the sandbox's step debugger was on");

  const pnp = pnpRuntime(file);
  /** @type {(place: import("./tests.cjs").Place | null, config: string, parameters: string, call: object) => object} */
  const execution = (place, config, parameters, call) => ({
    execution: {
      place: place && { test: place.test.number, stage: place.stage, retry: place.retry },
      executor: intern(file),
      pnp: intern(pnp),
      config: intern(config),
      parameters,
      call,
    },
  });

  /** @type {any[]} */
  let invoked = [];
  wrap(executor, "invoke", (invoke) => function (method, args) {
    invoked = args;
    return invoke.call(this, method, args);
  });

  // An emulator that is given no libraries keeps those of its last transaction.
  /** @type {WeakMap<object, string>} */
  const lastLibraries = new WeakMap();
  wrap(executor, "runCommon", (run) => function (args) {
    const reply = run.call(this, args);
    report(() => {
      const [pointer, given, ...rest] = args;
      if (given) lastLibraries.set(this.emulator, given);
      const transaction = transactionCall([pointer, lastLibraries.get(this.emulator) ?? given, ...rest], reply);
      return transaction && execution(currentPlace(realm), this.emulator.config, args[4], { transaction });
    });
    return reply;
  });

  wrap(executor, "runGetMethod", (run) => function (...args) {
    const pending = run.apply(this, args);
    const [parameters, stack, config] = invoked;
    const place = currentPlace(realm);
    /** @param {any} reply */
    const note = (reply) => report(() => {
      const { output } = reply;
      if (!output.success) return undefined;
      const get = { stack, result: output.stack, exit_code: output.vm_exit_code, gas: Number(output.gas_used) };
      return execution(place, config, parameters, { get });
    });
    // Older sandboxes answer at once, and the process may end before a promise would be settled.
    if (pending?.then) pending.then(note, () => {});
    else note(pending);
    return pending;
  });
}

module.exports = { watchSandbox };
