// The FunC compiler that comes with Tact. Its Fift assembler is not always that of the func-js of the same version.
//
// Tact's own `funcCompile` wants every file beforehand, so this calls its WebAssembly module itself.
"use strict";

const path = require("node:path");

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
    /** @type {(kind: number, query: number, answer: number, failure: number) => void} */
    const serve = (kind, query, answer, failure) => {
      const name = path.posix.normalize(wasm.UTF8ToString(query));
      try {
        wasm.setValue(answer, allocate(wasm, wasm.UTF8ToString(kind) === "realpath" ? name : sources(name)), "*");
      } catch (error) {
        wasm.setValue(failure, allocate(wasm, /** @type {Error} */ (error).message), "*");
      }
    };
    const config = allocate(wasm, JSON.stringify({ sources: targets, optLevel }));
    return JSON.parse(wasm.UTF8ToString(wasm._func_compile(config, wasm.addFunction(serve, "viiii"))));
  }
  return { compileFunc };
}

/**
 * @param {any} wasm
 * @param {string} text
 * @returns {number} the address of a C string
 */
function allocate(wasm, text) {
  const size = wasm.lengthBytesUTF8(text) + 1;
  const address = wasm._malloc(size);
  wasm.stringToUTF8(text, address, size);
  return address;
}

module.exports = { tactsCompiler };
