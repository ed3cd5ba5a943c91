// Runs Fift on the official interpreter inside @ton/tolk-js.
//
// Standard input is a script, which runs right after Asm.fif; standard output is the string that it leaves on the stack.
// With the argument `library`, prints Asm.fif instead.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

const RESOLVE_NAME = 0;

/** @param {string} file */
const load = (file) => require(path.join(path.dirname(require.resolve("@ton/tolk-js")), file));

/** @type {Record<string, string>} */
const bundled = load("stdlib.tolk.js");

/** @param {string} script */
async function run(script) {
  // The compiler has no way in but its files, and no way out but the two that it expects Fift to write.
  /** @type {Record<string, string>} */
  const files = {
    ...bundled,
    "main.tolk": "fun main() {}",
    "@fiftlib/Asm.fif": `${bundled["@fiftlib/Asm.fif"]}\n${script}\n$>B "boc" B>file B{} "hex" B>file bye\n`,
  };
  const wasm = await load("tolkfiftlib.js")({ wasmBinary: Buffer.from(load("tolkfiftlib.wasm.js"), "base64") });
  /** @param {string} text */
  const allocate = (text) => {
    const size = wasm.lengthBytesUTF8(text) + 1;
    const address = wasm._malloc(size);
    wasm.stringToUTF8(text, address, size);
    return address;
  };
  /** @type {(kind: number, query: number, answer: number) => void} */
  const serve = (kind, query, answer) => {
    const name = wasm.UTF8ToString(query);
    wasm.setValue(answer, allocate(kind === RESOLVE_NAME ? name : (files[name] ?? "")), "*");
  };
  const config = allocate(JSON.stringify({ entrypointFileName: "main.tolk" }));
  const reply = JSON.parse(wasm.UTF8ToString(wasm._tolk_compile(config, wasm.addFunction(serve, "viiiii"), 0)));
  if (reply.status === "ok") return reply.codeBoc64;
  const line = Number(/Asm\.fif:(\d+)/.exec(reply.message)?.[1]);
  throw new Error(`${reply.message}\nin: ${files["@fiftlib/Asm.fif"]?.split("\n")[line - 1]}`);
}

async function main() {
  const isLibrary = process.argv[2] === "library";
  process.stdout.write(isLibrary ? (bundled["@fiftlib/Asm.fif"] ?? "") : await run(fs.readFileSync(0, "utf8")));
}

main().catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
