// Preloaded into every Node.js process of a recorded command. It appends what the sandbox executes and what the
// compilers compile to a file of its own in the folder STACKMARK_SPOOL, a line of JSON each.
//
// It changes no argument and no result, and loads nothing of the project's. Jest evaluates modules through `node:vm`,
// afresh for each test file, so watching `vm` reaches them without a word in Jest's configuration.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const vm = require("node:vm");
const { threadId } = require("node:worker_threads");

/** @typedef {(this: any, ...args: any[]) => any} Method */
/** @typedef {(exports: any, file: string, realm: any) => void} Watcher */

// Tests may mock these later.
const { openSync, readFileSync, writeFileSync } = fs;

/** @type {number | undefined} */
let spool;

/** @param {object} event */
function send(event) {
  try {
    if (spool !== undefined) writeFileSync(spool, `${JSON.stringify(event)}\n`);
  } catch (error) {
    spool = undefined;
    process.stderr.write(`stackmark: this process is no longer recorded: ${error}\n`);
  }
}

/** @type {Map<string, number>} */
const texts = new Map();

/**
 * Sends a long text once, and gives the number that stands for it.
 * @param {unknown} text
 */
function intern(text) {
  if (typeof text !== "string" || text === "") return null;
  if (!texts.has(text)) {
    texts.set(text, texts.size);
    send({ text });
  }
  return texts.get(text);
}

/**
 * @param {any} owner
 * @param {string} name
 * @param {(original: Method) => Method} wrapper
 */
function wrap(owner, name, wrapper) {
  owner[name] = wrapper(owner[name]);
}

/**
 * The test that runs now in a realm of Jest's. Outside `beforeAll` and `afterAll` it has a name.
 * @param {any} realm
 */
function currentTest(realm) {
  const state = realm[Symbol.for("$$jest-matchers-object")]?.state;
  if (!state?.testPath) return null;
  const runner = Object.getOwnPropertySymbols(realm).find((symbol) => symbol.description === "JEST_STATE_SYMBOL");
  // Jest leaves the last test's name in place after the test.
  const idle = runner !== undefined && realm[runner].currentlyRunningTest === null;
  return { file: state.testPath, name: state.currentConcurrentTestName?.() ?? (idle ? null : state.currentTestName) };
}

/**
 * @param {string} folder
 * @returns {{name?: string, version?: string}}
 */
function manifest(folder) {
  try {
    return JSON.parse(readFileSync(path.join(folder, "package.json"), "utf8"));
  } catch {
    return {};
  }
}

/**
 * Watches the strings that cross into the emulator, so that nothing is serialized twice.
 * @type {Watcher}
 */
function watchSandbox(exports, file, realm) {
  const { name, version = "" } = manifest(path.resolve(file, "../../.."));
  if (!name?.endsWith("/sandbox")) return;
  const executor = exports.Executor?.prototype ?? {};
  const missing = ["invoke", "runCommon", "runGetMethod", "getEmulatorPointer"].find((method) => !executor[method]);
  send({ sandbox: { version, missing } });
  if (missing) return;

  /** @type {any[]} */
  let invoked = [];
  wrap(executor, "invoke", (invoke) => function (method, args) {
    invoked = args;
    return invoke.call(this, method, args);
  });

  wrap(executor, "runCommon", (run) => function (args) {
    const reply = run.call(this, args);
    const [, libraries, account, message, parameters] = args;
    const { transaction, shardAccount, vmResults } = reply.result;
    // Asked for a seed of zeros, as it is by default, the emulator draws one and tells only its log.
    const seed = /block random seed set to ([0-9A-F]{64})/.exec(reply.logs)?.[1];
    const [, steps, gas] = /steps: (\d+) gas: used=(\d+)/.exec(reply.logs) ?? [];
    const rejection = vmResults && { exit_code: vmResults.vmExitCode, steps: Number(steps), gas: Number(gas) };
    const call = { libraries: intern(libraries), account, message, seed, transaction, after: shardAccount, rejection };
    const common = { test: currentTest(realm), executor: intern(file), config: intern(this.emulator.config) };
    if (transaction || rejection) send({ execution: { ...common, parameters, call: { transaction: call } } });
    return reply;
  });

  wrap(executor, "runGetMethod", (run) => function (...args) {
    const pending = run.apply(this, args);
    const [[parameters, stack, config], test] = [invoked, currentTest(realm)];
    /** @param {any} reply */
    const note = ({ output }) => {
      const call = { stack, result: output.stack, exit_code: output.vm_exit_code, gas: Number(output.gas_used) };
      const common = { test, executor: intern(file), config: intern(config) };
      if (output.success) send({ execution: { ...common, parameters, call: { get: call } } });
    };
    Promise.resolve(pending).then(note, () => {});
    return pending;
  });
}

/**
 * Wraps a compiler's callback for sources, to learn which file on disk, if any, is behind each name.
 * @param {(name: string) => string} read
 * @param {Map<string, {name: string, text: string, path?: string}>} sources
 */
function notingSources(read, sources) {
  return (/** @type {string} */ name) => {
    const current = fs.readFileSync;
    /** @type {string | undefined} */
    let last;
    wrap(fs, "readFileSync", (original) => function (file, ...rest) {
      if (typeof file === "string") last = path.resolve(file);
      return original.call(this, file, ...rest);
    });
    try {
      const text = read(name);
      sources.set(name, { name, text: String(text), path: last });
      return text;
    } finally {
      fs.readFileSync = current;
    }
  };
}

/** @type {Watcher} */
function watchTolk(exports, file) {
  if (!exports.runTolkCompiler) return;
  wrap(exports, "runTolkCompiler", (compile) => async function (config) {
    const sources = new Map();
    const result = await compile.call(this, { ...config, fsReadCallback: notingSources(config.fsReadCallback, sources) });
    if (result.status !== "ok") return result;
    send({
      compilation: {
        package: path.resolve(file, "../.."),
        entries: [path.posix.normalize(config.entrypointFileName)],
        experimental_options: config.experimentalOptions,
        sources: [...sources.values()],
        optimization_level: config.optimizationLevel,
        path_mappings: config.pathMappings,
        code: result.codeBoc64,
      },
    });
    return result;
  });
}

/** @type {Watcher} */
function watchFunc(exports, file) {
  /** @type {(compile: Method) => (this: any, config: any) => Promise<any>} */
  const noting = (compile) => async function (config) {
    const read = new Map();
    const sources = typeof config.sources === "function" ? notingSources(config.sources, read) : config.sources;
    const result = await compile.call(this, { ...config, sources });
    if (result.status !== "ok") return result;
    /** @type {string[]} */
    const targets = config.targets ?? config.sources.map((/** @type {any} */ source) => source.filename);
    /** @param {{filename: string, content: string}} source */
    const noted = ({ filename, content }) => read.get(filename) ?? { name: filename, text: content };
    send({
      compilation: {
        package: path.resolve(file, "../.."),
        entries: targets.map((target) => path.posix.normalize(target)),
        sources: (result.snapshot ?? []).map(noted),
        optimization_level: config.optLevel || undefined,
        code: result.codeBoc,
      },
    });
    return result;
  };
  for (const owner of [exports, exports.latestCompiler]) {
    if (owner?.compileFunc) wrap(owner, "compileFunc", noting);
  }
}

/** @type {[RegExp, Watcher][]} */
const WATCHED = [
  [/[\\/]dist[\\/]executor[\\/]Executor\.js$/, watchSandbox],
  [/[\\/]tolk-js[\\/]dist[\\/]index\.js$/, watchTolk],
  [/[\\/]func-js[\\/]dist[\\/]index\.js$/, watchFunc],
];

/** @param {unknown} file */
function watcherOf(file) {
  return WATCHED.find(([pattern]) => typeof file === "string" && pattern.test(file))?.[1];
}

/**
 * Wraps the function that a loader made of a module's text.
 * @param {Watcher} watcher
 * @param {string} file
 * @param {vm.Context | undefined} context
 * @returns {(evaluate: Method) => Method}
 */
function thenWatch(watcher, file, context) {
  return (evaluate) => function (...args) {
    const result = evaluate.apply(this, args);
    const module = args.find((argument) => argument?.exports);
    if (module) watcher(module.exports, file, context ? vm.runInContext("globalThis", context) : globalThis);
    return result;
  };
}

function watchLoaders() {
  wrap(Module.prototype, "_compile", (compile) => function (text, file, ...rest) {
    const result = compile.call(this, text, file, ...rest);
    watcherOf(file)?.(this.exports, file, globalThis);
    return result;
  });

  // Jest from version 30.
  wrap(vm, "compileFunction", (compile) => function (text, parameters, options) {
    const evaluate = compile.call(this, text, parameters, options);
    const watcher = watcherOf(options?.filename);
    return watcher ? thenWatch(watcher, options.filename, options.parsingContext)(evaluate) : evaluate;
  });

  // Jest before: a script whose value is an object that holds the function.
  vm.Script = new Proxy(vm.Script, {
    construct(Script, args, target) {
      const script = Reflect.construct(Script, args, target);
      const file = args[1]?.filename;
      const watcher = watcherOf(file);
      if (!watcher) return script;
      wrap(script, "runInContext", (run) => function (context, options) {
        const holder = run.call(this, context, options);
        for (const key of Object.keys(holder ?? {})) wrap(holder, key, thenWatch(watcher, file, context));
        return holder;
      });
      return script;
    },
  });
}

const folder = process.env.STACKMARK_SPOOL;
if (folder && fs.existsSync(folder)) {
  spool = openSync(path.join(folder, `${process.hrtime.bigint()}-${process.pid}-${threadId}.jsonl`), "ax");
  watchLoaders();
}
