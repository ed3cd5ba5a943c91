// Runs the FunC compiler.
"use strict";

const path = require("node:path");
const { describe } = require("./errors.cjs");
const { Files } = require("./files.cjs");

/** @typedef {import("./compile.cjs").Request} Request */

/** The end of a `do` block, which is not the end of a comment. */
const BEFORE_UNTIL = /(?<!-)\}(?=(?:\s|;;[^\n]*\n|\{-(?:(?!-\})[^])*-\})*until\b)/g;
const EMPTY_STATEMENT = " ; ";

const DEBUG_STACK_BYTES = 16 << 20;

/**
 * The debug compiler of func-js 0.11 has so small a stack that some tens of statements overflow it. This moves the stack
 * to the heap. The package does not export the function that does it, so its name is read from the loader.
 * @param {{debuggerModule: (settings: any) => Promise<{_malloc: (size: number) => number}>}} compiler
 */
function enlargeDebugStack(compiler) {
  const loader = compiler.debuggerModule;
  const setter = /__emscripten_stack_restore=wasmExports\["(\w+)"\]/.exec(String(loader))?.[1];
  if (setter === undefined) return;
  compiler.debuggerModule = async ({ wasmBinary }) => {
    /** @type {any} */
    let instance;
    /** @type {(imports: any, receive: (instance: object) => void) => void} */
    const instantiateWasm = (imports, receive) => {
      instance = new WebAssembly.Instance(new WebAssembly.Module(wasmBinary), imports);
      receive(instance);
    };
    const wasm = await loader({ instantiateWasm });
    instance.exports[setter]((wasm._malloc(DEBUG_STACK_BYTES) + DEBUG_STACK_BYTES) & -16);
    return wasm;
  };
}

/**
 * The debug compiler marks each statement, but not the condition of `until`. An empty statement before that gets a mark.
 * @param {(config: object) => Promise<any>} compile
 * @param {Files} files
 */
async function debugBuild(compile, files) {
  /** @param {string} name */
  const sources = (name) => files.read(name).replace(BEFORE_UNTIL, `${EMPTY_STATEMENT}}`);
  let result;
  try {
    result = await compile({ sources, debugInfo: true });
  } catch (error) {
    return { failure: describe(error) };
  }
  if (result.status !== "ok") return { failure: String(result.message).trim().split("\n")[0] };

  for (const source of files.sources.values()) {
    for (const { index } of source.text.matchAll(BEFORE_UNTIL)) {
      const before = source.text.slice(0, index).split("\n");
      const column = Buffer.byteLength(before[before.length - 1]);
      for (const at of result.debugInfo.locations) {
        const isBehind = at.line === before.length && at.pos >= column && path.posix.normalize(at.file) === source.name;
        if (isBehind) at.pos = Math.max(column, at.pos - EMPTY_STATEMENT.length);
      }
    }
  }
  return { fift: result.fiftCode, locations: result.debugInfo.locations };
}

/**
 * The code comes from the plain build. The debug build gives other code, and serves only as a guide to it.
 * @param {Request} request
 * @param {(file: string) => any} load
 */
async function compileFunc(request, load) {
  const files = new Files(request, {});
  const targets = [...request.preceding, request.entry].map((name) => path.posix.normalize(name));
  const compiler = load("index.js").latestCompiler;
  /** @param {object} config */
  const compile = (config) => compiler.compileFunc({ targets, optLevel: request.optimizationLevel, ...config });
  try {
    targets.forEach((name) => files.read(name));
  } catch (error) {
    return { result: { status: "error", message: describe(error) }, sources: [] };
  }
  const result = await compile({ sources: (/** @type {string} */ name) => files.read(name) });
  const swallowed = [...files.sources.values()].find(({ text }) => /;;[^\r\n]*\r(?!\n)/.test(text));
  if (result.status !== "ok" && swallowed) {
    result.message = `${swallowed.name} ends lines with CR alone, and a comment of FunC goes on to the next LF`;
  }
  let debug;
  if (result.status === "ok" && compiler.debuggerModule) {
    enlargeDebugStack(compiler);
    debug = await debugBuild(compile, files);
  }
  return { result: { ...result, snapshot: undefined }, debug, sources: [...files.sources.values()] };
}

module.exports = { compileFunc };
