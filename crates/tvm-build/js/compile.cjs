// Runs the compiler of one npm package: a JSON request on standard input, a JSON reply on standard output.
//
// Tolk's own `runTolkCompiler` does not forward `withDebugMarks`, so this calls its WebAssembly module itself.
// Files must be named and decoded exactly as the package does it: `reflect.sourceLocation()` and string literals carry
// both into the code.
"use strict";

const { isUtf8 } = require("node:buffer");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const v8 = require("node:v8");

const LARGEST_SOURCE = 16 << 20;

/**
 * @typedef {object} Request
 * @property {"tolk" | "func"} language
 * @property {string} version
 * @property {string} package the folder of the compiler's package
 * @property {string} entry
 * @property {string[]} preceding FunC's targets before the entry
 * @property {string} experimentalOptions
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
const LONE_RETURN = /\r(?!\n)/g;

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
    if (fs.statSync(name).size > LARGEST_SOURCE) throw new Error(`it is larger than the limit of ${LARGEST_SOURCE >> 20} MiB`);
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
 * @returns {{status: string, fiftCode?: string, codeBoc64?: string}}
 */
function callTolk(wasm, files, config) {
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
  }, /^1\.[34]\./.test(files.request.version) ? "viiiii" : "viiii");
  return JSON.parse(wasm.UTF8ToString(wasm._tolk_compile(allocate(JSON.stringify(config)), callback, 0)));
}

/**
 * @param {Request} request
 * @param {(file: string) => any} load
 */
async function compileTolk(request, load) {
  const files = new Files(request, load("stdlib.tolk.js"));
  /** @type {() => Promise<Emscripten>} */
  const instantiate = () => load("tolkfiftlib.js")({ wasmBinary: Buffer.from(load("tolkfiftlib.wasm.js"), "base64") });
  const wasm = await instantiate();
  const hasMarks = request.version.startsWith("1.4.");
  const config = {
    entrypointFileName: request.entry,
    optimizationLevel: request.optimizationLevel,
    experimentalOptions: request.experimentalOptions,
    withStackComments: true,
    ...(hasMarks ? { withDebugMarks: true } : { withSrcLineComments: true }),
  };
  // With `jsonErrors` the compiler drops the warnings of a good build, so that is asked for only after a failure.
  let result = callTolk(wasm, files, config);
  if (hasMarks && result.status !== "ok" && result.fiftCode === undefined) {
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

/** The end of a `do` block, which is not the end of a comment. */
const BEFORE_UNTIL = /(?<!-)\}(?=(?:\s|;;[^\n]*\n|\{-(?:(?!-\})[^])*-\})*until\b)/g;
const EMPTY_STATEMENT = " ; ";

const DEBUG_STACK_BYTES = 16 << 20;

/**
 * The debug compiler of func-js 0.11 has so small a stack that some tens of statements overflow it. This moves the stack
 * to the heap. The package does not export the function that does it, so its name is read from the loader.
 * @param {{debuggerModule: (settings: any) => Promise<Emscripten>}} compiler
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

/** @param {unknown} error */
function describe(error) {
  return error instanceof Error ? error.message.split("\n")[0] : `uncaught exception ${error}`;
}

async function main() {
  // One run is too short to repay V8's optimizing compiler, which would take more CPU time than the run itself.
  v8.setFlagsFromString("--no-wasm-dynamic-tiering --no-wasm-tier-up");
  /** @type {Request} */
  const request = JSON.parse(fs.readFileSync(0, "utf8"));
  /** @param {string} file */
  const load = (file) => require(path.join(request.package, "dist", file));
  return JSON.stringify(await (request.language === "func" ? compileFunc : compileTolk)(request, load));
}

main().then(
  (reply) => process.stdout.write(reply, () => process.exit(0)),
  (error) => {
    console.error(describe(error));
    process.exit(1);
  },
);
