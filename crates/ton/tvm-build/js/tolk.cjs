// Runs the Tolk compiler.
//
// Its own `runTolkCompiler` does not forward `withDebugMarks`, so this calls its WebAssembly module itself.
"use strict";

const { allocate, fileCallback } = require("./emscripten.cjs");
const { Files } = require("./files.cjs");

/** @typedef {import("./compile.cjs").Request} Request */

/**
 * @typedef {import("./emscripten.cjs").Emscripten
 *   & {_tolk_compile: (config: number, callback: number, payload: number) => number}} Emscripten
 */

const RESOLVE_NAME = 0;
const LONE_RETURN = /\r(?!\n)/g;
/** The control characters that the compiler copies from a source into its JSON without escaping them. */
const UNESCAPED_CONTROL = /(?![\t\n\r])\p{Cc}/gu;
/** The body of each `MARK_…` word of `Asm.fif`, which enters the mark in the official table of positions. */
const MARK_WORD = /^\{ over bbits @adddebugmark \}(?= : MARK_)/gm;

/**
 * Our assembler places the marks, so the official one need only skip them. Its table takes a quarter of a long build.
 * @param {Record<string, string>} bundled
 */
function withoutMarkTable(bundled) {
  return { ...bundled, "@fiftlib/Asm.fif": bundled["@fiftlib/Asm.fif"]?.replace(MARK_WORD, "{ drop }") };
}

/**
 * Every call in the compiler that may throw goes through JavaScript, which fetches the callee from the module's table of
 * functions. V8 is slow at that, so each table gets to remember its entries. Only JavaScript ever changes them.
 */
function cacheTableEntries() {
  const { get, set } = WebAssembly.Table.prototype;
  WebAssembly.Table.prototype.get = function (/** @type {number} */ first) {
    const entries = new Array(this.length);
    this.get = (index) => (entries[index] ??= get.call(this, index));
    this.set = (index, value) => {
      entries[index] = undefined;
      set.call(this, index, value);
    };
    return this.get(first);
  };
}

/**
 * @param {Emscripten} wasm
 * @param {Files} files
 * @param {object} config
 * @returns {{status: string, fiftCode?: string, codeBoc64?: string}}
 */
function callTolk(wasm, files, config) {
  const signature = files.request.hasMarks || files.request.version.startsWith("1.3.") ? "viiiii" : "viiii";
  const callback = fileCallback(wasm, signature, (kind, name) => (kind === RESOLVE_NAME ? files.resolve(name) : files.read(name)));
  const reply = wasm.UTF8ToString(wasm._tolk_compile(allocate(wasm, JSON.stringify(config)), callback, 0));
  return JSON.parse(reply.replace(UNESCAPED_CONTROL, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`));
}

/**
 * @param {Request} request
 * @param {(file: string) => any} load
 */
async function compileTolk(request, load) {
  cacheTableEntries();
  const bundled = load("stdlib.tolk.js");
  const files = new Files(request, request.withMarkTable ? bundled : withoutMarkTable(bundled));
  /** @type {() => Promise<Emscripten>} */
  const instantiate = () => load("tolkfiftlib.js")({ wasmBinary: Buffer.from(load("tolkfiftlib.wasm.js"), "base64") });
  const wasm = await instantiate();
  const { hasMarks } = request;
  const debugOptions = hasMarks ? { withDebugMarks: true } : { withStackComments: true, withSrcLineComments: true };
  const config = {
    entrypointFileName: request.entry,
    optimizationLevel: request.optimizationLevel,
    experimentalOptions: request.experimentalOptions,
    ...(request.isTwin ? { withSymbolTypes: hasMarks } : debugOptions),
  };
  // With `jsonErrors` the compiler drops the warnings of a good build, so that is asked for only after a failure.
  let result = callTolk(wasm, files, config);
  if (hasMarks && !request.isTwin && result.status !== "ok" && result.fiftCode === undefined) {
    result = callTolk(wasm, files, { ...config, jsonErrors: true });
  }
  const sources = [...files.sources.values()];
  // To the compiler a file with CR line ends is one line, which leaves its comments nothing to tell.
  if (!hasMarks && sources.some(({ text }) => text.search(LONE_RETURN) >= 0)) {
    const fed = new Files(request, files.bundled);
    sources.forEach((source) => fed.sources.set(source.name, { ...source, text: source.text.replace(LONE_RETURN, "\n") }));
    // An instance of these versions compiles only once.
    const withLines = callTolk(await instantiate(), fed, config);
    if (result.status === "ok" && withLines.codeBoc64 === result.codeBoc64) result.fiftCode = withLines.fiftCode;
  }
  return { result, sources };
}

module.exports = { compileTolk };
