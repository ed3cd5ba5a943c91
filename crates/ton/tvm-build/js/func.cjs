// Runs the FunC compiler.
"use strict";

const path = require("node:path");
const { describe } = require("./errors.cjs");
const { Files } = require("./files.cjs");
const { debugBuild } = require("./func-debug.cjs");
const { tactsCompiler } = require("./tact.cjs");

/** @typedef {import("./compile.cjs").Request} Request */

const TWIN_STACK_BYTES = 32 << 20;

/**
 * The compiler recurses once for each operation of a function, and nothing stops its stack from running into its data.
 * A twin has many times the operations of its sources, so this moves the stack to the heap.
 * @param {{createModule: () => Promise<{_malloc: (size: number) => number, stackRestore?: (top: number) => void}>}} compiler
 */
function enlargeStack(compiler) {
  const create = compiler.createModule;
  compiler.createModule = async () => {
    const wasm = await create();
    try {
      wasm.stackRestore?.((wasm._malloc(TWIN_STACK_BYTES) + TWIN_STACK_BYTES) & -16);
      return wasm;
    } catch {
      // The memory of the oldest builds cannot grow, and they abort for good when asked.
      return create();
    }
  };
}

/**
 * @param {Request} request
 * @param {(file: string) => any} load
 */
async function compileFunc(request, load) {
  const files = new Files(request, {});
  const targets = [...request.preceding, request.entry].map((name) => path.posix.normalize(name));
  const compiler = request.isTact ? tactsCompiler(load) : load("index.js").latestCompiler;
  if (request.isTwin) enlargeStack(compiler);
  const config = { targets, optLevel: request.optimizationLevel };
  try {
    targets.forEach((name) => files.read(name));
  } catch (error) {
    return { result: { status: "error", message: describe(error) }, sources: [] };
  }
  const result = await compiler.compileFunc({ ...config, sources: (/** @type {string} */ name) => files.read(name) });
  const swallowed = [...files.sources.values()].find(({ text }) => /;;[^\r\n]*\r(?!\n)/.test(text));
  if (result.status !== "ok" && swallowed) {
    result.message = `${swallowed.name} ends lines with CR alone, and a comment of FunC goes on to the next LF`;
  }
  let debug;
  if (result.status === "ok" && request.debugCompiler) {
    debug = await debugBuild(request.debugCompiler, config, files);
  }
  return { result: { ...result, snapshot: undefined }, debug, sources: [...files.sources.values()] };
}

module.exports = { compileFunc };
