// Keeps the hook in the processes and threads that this one starts, whatever environment it gives them.
//
// That covers `cross-env` and Yarn's own shell. A real shell sets NODE_OPTIONS out of our sight, so there `bin/node`
// puts the hook back. It has to stay first on PATH, where package managers put folders with a `node` of their own.
"use strict";

const childProcess = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const threads = require("node:worker_threads");

const { wrap } = require("./wrap.cjs");

const PRELOAD = fs.readFileSync(path.join(__dirname, "../preload"), "utf8");
const BIN = path.join(__dirname, "../bin");
const HAS_LAUNCHER = fs.existsSync(path.join(BIN, "node"));

/** @param {NodeJS.ProcessEnv} given */
function withHook(given) {
  /** @type {NodeJS.ProcessEnv} */
  const env = {};
  // Node.js passes on inherited properties too.
  for (const name in given) env[name] = given[name];
  const options = String(env.NODE_OPTIONS ?? "");
  if (!options.includes(PRELOAD)) env.NODE_OPTIONS = `${PRELOAD} ${options}`;
  if (HAS_LAUNCHER && typeof env.PATH === "string") {
    env.PATH = [BIN, ...env.PATH.split(":").filter((folder) => folder !== BIN)].join(":");
  }
  return env;
}

/** @param {string} pair */
function nameAndValue(pair) {
  // On Windows a name can start with `=`.
  const end = pair.indexOf("=", 1);
  return [pair.slice(0, end), pair.slice(end + 1)];
}

function followChildren() {
  // `spawn`, `exec`, `execFile` and `fork` all end here.
  wrap(childProcess.ChildProcess.prototype, "spawn", (spawn) => function (options) {
    if (!Array.isArray(options?.envPairs)) return spawn.call(this, options);
    const env = withHook(Object.fromEntries(options.envPairs.map(nameAndValue)));
    return spawn.call(this, { ...options, envPairs: Object.entries(env).map((pair) => pair.join("=")) });
  });

  for (const name of ["spawnSync", "execSync", "execFileSync"]) {
    wrap(childProcess, name, (spawn) => function (...args) {
      // The options follow the list of arguments, which may be left out.
      const at = Array.isArray(args[1]) || (!args[1] && args[2]) ? 2 : 1;
      args[at] = { ...args[at], env: withHook(args[at]?.env ?? process.env) };
      return spawn.apply(this, args);
    });
  }

  // A thread with settings of its own reads NODE_OPTIONS anew.
  threads.Worker = new Proxy(threads.Worker, {
    construct(Worker, [file, options], target) {
      const env = options?.env ?? (options?.execArgv && process.env);
      const dropsHook = env && env !== threads.SHARE_ENV && !String(env.NODE_OPTIONS).includes(PRELOAD);
      return Reflect.construct(Worker, [file, dropsHook ? { ...options, env: withHook(env) } : options], target);
    },
  });
}

module.exports = { followChildren };
