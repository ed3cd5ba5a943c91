// The FunC compiler that comes with Tact. Its Fift assembler is not always that of the func-js of the same version.
//
// Tact's own `funcCompile` wants every file beforehand, so this calls its WebAssembly module itself.
"use strict";

const path = require("node:path");
const { allocate, fileCallback } = require("./emscripten.cjs");

/** @typedef {{targets: string[], optLevel: number, sources: (name: string) => string}} Config */

/**
 * @param {(file: string) => any} load
 * @returns {{compileFunc: (config: Config) => Promise<any>}} the part of func-js's compiler that we use
 */
function tactsCompiler(load) {
  /** @param {Config} config */
  async function compileFunc({ targets, optLevel, sources }) {
    const wasmBinary = Buffer.from(load("func/funcfiftlib.wasm.js").FuncFiftLibWasm, "base64");
    const wasm = await load("func/funcfiftlib.js")({ wasmBinary });
    const callback = fileCallback(wasm, "viiii", (kind, query) => {
      const name = path.posix.normalize(query);
      return wasm.UTF8ToString(kind) === "realpath" ? name : sources(name);
    });
    const config = allocate(wasm, JSON.stringify({ sources: targets, optLevel }));
    return JSON.parse(wasm.UTF8ToString(wasm._func_compile(config, callback)));
  }
  return { compileFunc };
}

module.exports = { tactsCompiler };
