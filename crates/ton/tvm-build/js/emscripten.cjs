// Passing text to a compiler that Emscripten has built.
"use strict";

/**
 * @typedef {object} Emscripten
 * @property {(size: number) => number} _malloc
 * @property {(callback: (...words: number[]) => void, signature: string) => number} addFunction
 * @property {(text: string) => number} lengthBytesUTF8
 * @property {(address: number, value: number, type: string) => void} setValue
 * @property {(text: string, address: number, size: number) => void} stringToUTF8
 * @property {(address: number) => string} UTF8ToString
 */

/**
 * @param {Emscripten} wasm
 * @param {string} text
 * @returns {number} the address of a C string
 */
function allocate(wasm, text) {
  const size = wasm.lengthBytesUTF8(text) + 1;
  const address = wasm._malloc(size);
  wasm.stringToUTF8(text, address, size);
  return address;
}

/**
 * Makes the callback through which the compiler asks for files. What `answer` throws becomes the compiler's error.
 * @param {Emscripten} wasm
 * @param {string} signature
 * @param {(kind: number, query: string) => string} answer
 * @returns {number} its index in the module's table of functions
 */
function fileCallback(wasm, signature, answer) {
  return wasm.addFunction((kind, query, contents, failure) => {
    const name = wasm.UTF8ToString(query);
    try {
      wasm.setValue(contents, allocate(wasm, answer(kind, name)), "*");
    } catch (error) {
      wasm.setValue(failure, allocate(wasm, /** @type {Error} */ (error).message), "*");
    }
  }, signature);
}

module.exports = { allocate, fileCallback };
