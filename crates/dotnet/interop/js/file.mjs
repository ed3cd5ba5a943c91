// Tapes as a file for `stackmark run`.

/** @import { Tape } from "./tape.mjs" */
import { LIBRARY, builtin } from "./library.mjs";

/** @param {string} text */
export const utf8 = (text) => new (globalThis.TextEncoder ?? builtin("node:util").TextEncoder)().encode(text);

/** @param {Uint8Array[]} parts */
function joined(parts) {
  const all = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    all.set(part, at);
    at += part.length;
  }
  return all;
}

/** @param {number} word */
const wordBytes = (word) => Uint8Array.of(word, word >>> 8, word >>> 16, word >>> 24);

/**
 * A record of the file, as `src/recording.rs` reads it.
 * @param {unknown} header
 * @param {Uint8Array} body
 */
function fileRecord(header, body) {
  const json = utf8(JSON.stringify(header));
  const parts = [wordBytes(json.length), wordBytes(body.length), json, body];
  // Adler-32.
  let [low, high] = [1, 0];
  for (const part of parts) {
    for (let at = 0; at < part.length; at++) {
      low = (low + part[at]) % 65521;
      high = (high + low) % 65521;
    }
  }
  return [...parts, wordBytes((high << 16) | low)];
}

/** @param {Tape[]} tapes those of one instance, the oldest first */
export function fileOf(tapes) {
  const calls = { calls: { instance: 0, place: null } };
  return joined([
    utf8("stackmark calls\n"),
    wordBytes(1),
    ...fileRecord({ instance: { name: LIBRARY.name, hash: LIBRARY.hash } }, tapes[0].memory),
    ...tapes.flatMap((tape) => fileRecord(calls, tape.bytes.subarray(0, tape.whole))),
    ...fileRecord("end", new Uint8Array()),
  ]);
}
