// Loads a C# library in a browser, a worker or Node.js, and on request records its calls.

/** @import { Options } from "./library.mjs" */
import { Instance } from "./instance.mjs";
import { LIBRARY, builtin } from "./library.mjs";

/** @type {Promise<WebAssembly.Module> | undefined} */
let ownModule;
/** @type {WeakMap<object, Instance>} */
const instances = new WeakMap();

/** @param {any} source */
async function compile(source) {
  const fs = builtin("node:fs");
  if (typeof source === "string" || typeof source?.href === "string") {
    const isRemote = !fs || /^(https?|data|blob):/.test(String(source));
    const file = () => (/^file:/.test(source) ? builtin("node:url").fileURLToPath(String(source)) : source);
    source = await (isRemote ? fetch(source) : fs.promises.readFile(file()));
  }
  if (typeof source?.arrayBuffer === "function") {
    if (source.ok === false) throw new Error(`cannot load ${source.url}: status ${source.status}`);
    source = await source.arrayBuffer();
  }
  const module = source instanceof WebAssembly.Module ? source : await WebAssembly.compile(source);

  // With another build, calls would reach the wrong methods, and a recording would name the wrong module.
  const [section] = WebAssembly.Module.customSections(module, "stackmark.interface");
  const description = Array.from(new Uint8Array(section ?? []), (byte) => String.fromCharCode(byte)).join("");
  if (!description.includes(LIBRARY.build)) {
    throw new Error(`this is not the build of ${LIBRARY.name}.wasm that its loader was written for: ship the pair`);
  }
  return module;
}

/**
 * Makes an instance of the library, and gives its methods by namespace and class.
 * @param {Options} [options]
 */
export async function load(options = {}) {
  const url = options.wasm === undefined ? new URL("./MODULE.wasm", import.meta.url) : undefined;
  if (url) {
    ownModule ??= compile(url);
    // The network may be back by the next try.
    ownModule.catch(() => (ownModule = undefined));
  }
  const instance = new Instance(options);
  await instance.start(await ((url && ownModule) || compile(options.wasm)), url);

  const api = Object.create(null);
  for (const [index, { name }] of LIBRARY.exports.entries()) {
    const path = name.split(".");
    const owner = path.slice(0, -1).reduce((object, key) => (object[key] ??= Object.create(null)), api);
    owner[path[path.length - 1]] = instance.exported(index);
  }
  instances.set(api, instance);
  return api;
}

/**
 * The calls so far of an instance that was loaded with `record: true`, as a file for `stackmark run`.
 * @param {object} api
 */
export function recording(api) {
  const instance = instances.get(api);
  if (!instance) throw new TypeError(`expected what load() of ${LIBRARY.name} gave`);
  return instance.recording();
}

/**
 * Has the browser save that file.
 * @param {object} api
 */
export function download(api, fileName = `${LIBRARY.name}.rec`) {
  const href = URL.createObjectURL(new Blob([recording(api)], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  // The browser reads it only once the download has begun.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
