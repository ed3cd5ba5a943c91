// Runs FunC's debug compiler. Its code is not the official code, and serves only as a guide to it.
"use strict";

const path = require("node:path");
const { describe } = require("./errors.cjs");

/** @typedef {import("./files.cjs").Files} Files */

const COMMENT = String.raw`;;[^\n]*(?![^\n])|\{-(?:(?!-\})[^])*-\}`;
const STRING = String.raw`"""[^]*?"""|"[^"\n]*"`;
/** The `}` that ends a `do` block, or else a comment or a string to skip: the Fift of an `asm` body has `} until` too. */
const BEFORE_UNTIL = new RegExp(String.raw`${COMMENT}|${STRING}|(?<!-)\}(?=(?:\s|${COMMENT})*until\b)`, "g");
const EMPTY_STATEMENT = " ; ";

/** The debug compiler may be newer than the version that the sources ask for. */
const VERSION_PRAGMA = /#pragma\s+(?:not-)?version\s[^;"]*;/g;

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
 * @param {string} folder of a func-js that has the debug compiler
 * @param {object} config that of the plain build
 * @param {Files} files
 */
async function debugBuild(folder, config, files) {
  /** @param {string} pragma */
  const blank = (pragma) => pragma.replace(/[!-~]/g, " ");
  /** @param {string} token */
  const mark = (token) => (token === "}" ? EMPTY_STATEMENT + token : token);
  /** @param {string} name */
  const sources = (name) => files.read(name).replace(VERSION_PRAGMA, blank).replace(BEFORE_UNTIL, mark);
  let result;
  try {
    const compiler = require(path.join(folder, "dist", "index.js")).latestCompiler;
    enlargeDebugStack(compiler);
    result = await compiler.compileFunc({ ...config, sources, debugInfo: true });
  } catch (error) {
    return { failure: describe(error) };
  }
  if (result.status !== "ok") return { failure: String(result.message).trim().split("\n")[0] };

  for (const source of files.sources.values()) {
    for (const { 0: token, index } of source.text.matchAll(BEFORE_UNTIL)) {
      if (token !== "}") continue;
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

module.exports = { debugBuild };
