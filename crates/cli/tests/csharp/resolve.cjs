// Prints the places that Node's own reader finds in a source map.
//   node resolve.cjs MAP OFFSET...   for these offsets of a module
//   node resolve.cjs MODULE          for the frames at which a module traps, in the map that it names
"use strict";

const { readFileSync } = require("node:fs");
const { SourceMap } = require("node:module");
const { pathToFileURL } = require("node:url");
const { WASI } = require("node:wasi");

/**
 * @param {string | URL} file
 * @param {string[]} offsets
 */
function resolve(file, offsets) {
  const map = new SourceMap(JSON.parse(readFileSync(file, "utf8")));
  for (const offset of offsets) {
    const entry = map.findEntry(0, Number(offset));
    const found = "originalSource" in entry && entry.originalSource !== undefined;
    console.log(found ? `${entry.originalSource}:${entry.originalLine + 1}:${entry.originalColumn + 1}` : "?");
  }
}

/** @param {string} file */
function resolveTrap(file) {
  const compiled = new WebAssembly.Module(readFileSync(file));
  // The section holds the length of the URL in one byte, and then the URL.
  const url = Buffer.from(WebAssembly.Module.customSections(compiled, "sourceMappingURL")[0]).subarray(1).toString();
  const wasi = new WASI({ version: "preview1", args: [file, "trap"] });
  try {
    wasi.start(new WebAssembly.Instance(compiled, { wasi_snapshot_preview1: wasi.wasiImport }));
  } catch (error) {
    const frames = String(/** @type {Error} */ (error).stack).matchAll(/wasm-function\[\d+\]:(0x[0-9a-f]+)/g);
    const offsets = [...frames].map((frame) => frame[1]);
    resolve(new URL(url, pathToFileURL(file)), offsets);
  }
}

const [file, ...offsets] = process.argv.slice(2);
if (offsets.length > 0) resolve(file, offsets);
else resolveTrap(file);
