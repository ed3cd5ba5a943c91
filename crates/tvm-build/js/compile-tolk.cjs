// Runs the Tolk compiler of one @ton/tolk-js package: a JSON request on standard input, a JSON reply on standard output.
//
// The package's own `runTolkCompiler` does not forward `withDebugMarks`, so this calls the WebAssembly module itself.
// Files must be named and decoded exactly as the package does it: `reflect.sourceLocation()` and string literals carry
// both into the code.
"use strict";

const { isUtf8 } = require("node:buffer");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const v8 = require("node:v8");

/**
 * @typedef {object} Request
 * @property {string} package the folder of the compiler's package
 * @property {string} entry
 * @property {Record<string, string>} pathMappings
 * @property {number} optimizationLevel
 */

/**
 * @typedef {object} Source
 * @property {string} name
 * @property {string} text
 * @property {string} [digest] SHA-256 of the bytes on disk; absent for the standard library
 * @property {boolean} [lossy] whether bytes that are not UTF-8 were replaced
 */

/**
 * @typedef {object} Emscripten
 * @property {(size: number) => number} _malloc
 * @property {(config: number, callback: number, payload: number) => number} _tolk_compile
 * @property {(callback: (...words: number[]) => void, signature: string) => number} addFunction
 * @property {(text: string) => number} lengthBytesUTF8
 * @property {(address: number, value: number, type: string) => void} setValue
 * @property {(text: string, address: number, size: number) => void} stringToUTF8
 * @property {(address: number) => string} UTF8ToString
 */

const RESOLVE_NAME = 0;
const BUNDLED = /^@(stdlib|fiftlib)\//;

/** The files that the compiler asks for. Each is read once, so the reply holds the very text that was compiled. */
class Files {
  /**
   * @param {Request} request
   * @param {Record<string, string>} bundled
   */
  constructor(request, bundled) {
    this.request = request;
    this.bundled = bundled;
    /** @type {Map<string, Source>} */
    this.sources = new Map();
  }

  /** @param {string} imported */
  resolve(imported) {
    if (imported === this.request.entry) return path.posix.normalize(imported);
    let name = imported;
    const alias = BUNDLED.test(name) ? undefined : /^@[^/]*(?=\/)/.exec(name)?.[0];
    if (alias !== undefined) {
      const folder = this.request.pathMappings[alias];
      if (!folder) throw new Error(`no path mapping is given for ${alias}`);
      name = folder + name.slice(alias.length);
    }
    return path.posix.normalize(/\.(tolk|fif)$/.test(name) ? name : `${name}.tolk`);
  }

  /** @param {string} name */
  read(name) {
    if (!BUNDLED.test(name)) {
      const source = this.sources.get(name) ?? readSource(name);
      this.sources.set(name, source);
      return source.text;
    }
    const text = this.bundled[name];
    if (text === undefined) throw new Error(`the standard library has no ${name}`);
    if (name.startsWith("@stdlib/")) this.sources.set(name, { name, text });
    return text;
  }
}

/**
 * @param {string} name
 * @returns {Source}
 */
function readSource(name) {
  let bytes;
  try {
    bytes = fs.readFileSync(name);
  } catch (error) {
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (error);
    throw new Error(code === "ENOENT" ? `there is no file ${name}` : `cannot read ${name}: ${message}`);
  }
  // The compiler takes C strings, so it would silently drop everything after a NUL.
  if (bytes.includes(0)) throw new Error(`${name} is not UTF-8 text: it has a NUL byte at offset ${bytes.indexOf(0)}`);
  const digest = createHash("sha256").update(bytes).digest("hex");
  return { name, text: new TextDecoder().decode(bytes), digest, lossy: !isUtf8(bytes) };
}

/**
 * @param {Emscripten} wasm
 * @param {Files} files
 * @param {object} config
 * @returns {{status: string, fiftCode?: string}}
 */
function compile(wasm, files, config) {
  /** @param {string} text */
  const allocate = (text) => {
    const size = wasm.lengthBytesUTF8(text) + 1;
    const address = wasm._malloc(size);
    wasm.stringToUTF8(text, address, size);
    return address;
  };
  const callback = wasm.addFunction((kind, query, answer, failure) => {
    const name = wasm.UTF8ToString(query);
    try {
      wasm.setValue(answer, allocate(kind === RESOLVE_NAME ? files.resolve(name) : files.read(name)), "*");
    } catch (error) {
      wasm.setValue(failure, allocate(/** @type {Error} */ (error).message), "*");
    }
  }, "viiiii");
  return JSON.parse(wasm.UTF8ToString(wasm._tolk_compile(allocate(JSON.stringify(config)), callback, 0)));
}

async function main() {
  // One run is too short to repay V8's optimizing compiler, which would take more CPU time than the run itself.
  v8.setFlagsFromString("--no-wasm-dynamic-tiering --no-wasm-tier-up");
  /** @type {Request} */
  const request = JSON.parse(fs.readFileSync(0, "utf8"));
  /** @param {string} file */
  const load = (file) => require(path.join(request.package, "dist", file));
  const files = new Files(request, load("stdlib.tolk.js"));
  /** @type {Emscripten} */
  const wasm = await load("tolkfiftlib.js")({ wasmBinary: Buffer.from(load("tolkfiftlib.wasm.js"), "base64") });
  const config = {
    entrypointFileName: request.entry,
    optimizationLevel: request.optimizationLevel,
    withDebugMarks: true,
    withStackComments: true,
  };
  // With `jsonErrors` the compiler drops the warnings of a good build, so that is asked for only after a failure.
  let result = compile(wasm, files, config);
  if (result.status !== "ok" && result.fiftCode === undefined) {
    result = compile(wasm, files, { ...config, jsonErrors: true });
  }
  return JSON.stringify({ result, sources: [...files.sources.values()] });
}

main().then(
  (reply) => process.stdout.write(reply, () => process.exit(0)),
  (error) => {
    console.error(error instanceof Error ? error.message.split("\n")[0] : `uncaught exception ${error}`);
    process.exit(1);
  },
);
