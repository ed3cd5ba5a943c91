// Watches the calls of the Tolk and FunC compilers, for the options and the very text that they are given.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

const { pnpRuntime } = require("./packages.cjs");
const { report } = require("./spool.cjs");
const { wrap } = require("./wrap.cjs");

/** @typedef {import("./loaders.cjs").Watcher} Watcher */

/**
 * What `readFileSync` was last asked for.
 * @type {any}
 */
let lastRead;

/** This comes before any of the project's code, which may take the function out of `fs` and keep it. */
function watchReads() {
  wrap(fs, "readFileSync", (read) => function (...args) {
    lastRead = args[0];
    return read.apply(this, args);
  });
}

function lastPath() {
  if (lastRead?.protocol === "file:") return fileURLToPath(lastRead.href);
  return typeof lastRead === "string" || Buffer.isBuffer(lastRead) ? path.resolve(String(lastRead)) : undefined;
}

/**
 * Wraps a compiler's callback for sources, to learn which file on disk, if any, is behind each name.
 * @param {(name: string) => string} read
 * @param {Map<string, {name: string, text: string, path?: string}>} sources
 */
function notingSources(read, sources) {
  return (/** @type {string} */ name) => {
    lastRead = undefined;
    const text = read(name);
    sources.set(name, { name, text: String(text), path: lastPath() });
    return text;
  };
}

/** @param {string} file a compiler's `dist/index.js` */
function packageOf(file) {
  return { package: path.resolve(file, "../.."), pnp: pnpRuntime(file) };
}

/** @type {Watcher} */
function watchTolk(exports, file) {
  if (!exports.runTolkCompiler) return;
  wrap(exports, "runTolkCompiler", (compile) => async function (config) {
    const sources = new Map();
    const result = await compile.call(this, { ...config, fsReadCallback: notingSources(config.fsReadCallback, sources) });
    if (result.status !== "ok") return result;
    report(() => ({
      compilation: {
        ...packageOf(file),
        entries: [path.posix.normalize(config.entrypointFileName)],
        experimental_options: config.experimentalOptions,
        sources: [...sources.values()],
        optimization_level: config.optimizationLevel,
        path_mappings: config.pathMappings,
        code: result.codeBoc64,
      },
    }));
    return result;
  });
}

/** @type {Watcher} */
function watchFunc(exports, file) {
  /** @type {(compile: import("./wrap.cjs").Method) => (this: any, config: any) => Promise<any>} */
  const noting = (compile) => async function (config) {
    const read = new Map();
    const sources = typeof config.sources === "function" ? notingSources(config.sources, read) : config.sources;
    const result = await compile.call(this, { ...config, sources });
    if (result.status !== "ok") return result;
    /** @type {string[]} */
    const targets = config.targets ?? config.sources.map((/** @type {any} */ source) => source.filename);
    /** @param {{filename: string, content: string}} source */
    const noted = ({ filename, content }) => read.get(filename) ?? { name: filename, text: content };
    report(() => ({
      compilation: {
        ...packageOf(file),
        entries: targets.map((target) => path.posix.normalize(target)),
        sources: (result.snapshot ?? []).map(noted),
        optimization_level: config.optLevel || undefined,
        code: result.codeBoc,
      },
    }));
    return result;
  };
  for (const owner of [exports, exports.latestCompiler]) {
    if (owner?.compileFunc) wrap(owner, "compileFunc", noting);
  }
}

module.exports = { watchFunc, watchReads, watchTolk };
