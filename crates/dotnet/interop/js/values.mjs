// JavaScript's values as they cross to the module and back, by their C# types.

/** @import { Type } from "./library.mjs" */

/**
 * A value as it crosses: a number, 64 bits, the text or the items of a block of memory, or null.
 * @typedef {number | bigint | string | ArrayBufferView | null} Crossing
 */

/**
 * @typedef {object} Codec
 * @property {string} expected
 * @property {(value: any) => Crossing | undefined} encode gives nothing for a value of another type
 * @property {(crossed: any) => unknown} decode a block comes as a view of the module's memory
 */

/** @type {(least: number, most: number) => Codec} */
const integers = (least, most) => ({
  expected: `an integer from ${least} to ${most}`,
  encode: (value) => (Number.isInteger(value) && value >= least && value <= most ? value : undefined),
  // The engine takes the 32 bits of a plain `uint` for signed.
  decode: (number) => (least === 0 ? number >>> 0 : number),
});

/** @type {(expected: string, wrap: (bits: number, value: bigint) => bigint) => Codec} */
const bigints = (expected, wrap) => ({
  expected,
  encode: (value) => (typeof value === "bigint" && wrap(64, value) === value ? value : undefined),
  decode: (bits) => wrap(64, bits),
});

/** @type {Codec} */
const floats = {
  expected: "a number",
  encode: (value) => (typeof value === "number" ? value : undefined),
  decode: (number) => number,
};

/** @type {(Items: any, item: Codec) => Codec} */
const arrays = (Items, item) => ({
  expected: `a ${Items.name}, or an array in which each item is ${item.expected}`,
  encode(value) {
    // `instanceof` would refuse an array of another realm, as in a frame or under Jest.
    if (ArrayBuffer.isView(value)) {
      const isSame = /** @type {any} */ (value)[Symbol.toStringTag] === Items.name;
      return isSame && value.byteLength < 2 ** 31 ? value : undefined;
    }
    const items = Array.isArray(value) ? Array.from(value, item.encode) : [undefined];
    return items.includes(undefined) ? undefined : Items.from(items);
  },
  decode: (block) => new Items(block.slice().buffer),
});

/** Unlike `TextDecoder`, this keeps half a surrogate pair. @param {Uint8Array} block */
export function textOf(block) {
  const units = new Uint16Array(block.buffer, block.byteOffset, block.length / 2);
  let text = "";
  for (let at = 0; at < units.length; at += 4096) {
    text += String.fromCharCode.apply(null, /** @type {any} */ (units.subarray(at, at + 4096)));
  }
  return text;
}

/** @type {Record<string, Codec>} */
const CODECS = {
  bool: {
    expected: "a boolean",
    encode: (value) => (typeof value === "boolean" ? Number(value) : undefined),
    decode: (number) => number !== 0,
  },
  char: {
    expected: "a string of length 1",
    encode: (value) => (typeof value === "string" && value.length === 1 ? value.charCodeAt(0) : undefined),
    decode: (number) => String.fromCharCode(number),
  },
  sbyte: integers(-128, 127),
  byte: integers(0, 255),
  short: integers(-32768, 32767),
  ushort: integers(0, 65535),
  int: integers(-(2 ** 31), 2 ** 31 - 1),
  uint: integers(0, 2 ** 32 - 1),
  safelong: integers(Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER),
  long: bigints("a bigint that fits a long", BigInt.asIntN),
  ulong: bigints("a bigint that fits a ulong", BigInt.asUintN),
  float: floats,
  double: floats,
  string: { expected: "a string", encode: (value) => (typeof value === "string" ? value : undefined), decode: textOf },
  bytes: arrays(Uint8Array, integers(0, 255)),
  ints: arrays(Int32Array, integers(-(2 ** 31), 2 ** 31 - 1)),
  doubles: arrays(Float64Array, floats),
};

/**
 * @param {Type & {name?: string}} type that of a parameter, or of a result
 * @param {unknown} value
 * @param {{name: string}} owner
 * @returns {Crossing}
 */
export function encode({ kind, nullable, name }, value, owner) {
  const crossing = nullable && (value === null || value === undefined) ? null : CODECS[kind].encode(value);
  if (crossing !== undefined) return crossing;
  // Only a number is quoted, since other values may be long or secret.
  const found = typeof value === "number" ? value : value === null ? "null" : typeof value;
  const expected = CODECS[kind].expected + (nullable ? ", or null" : "");
  throw new TypeError(`${owner.name}: ${name ?? "the result"} must be ${expected}, but is ${found}`);
}

/** @type {(type: Type, crossed: unknown) => unknown} */
export const decode = ({ kind }, crossed) => (crossed === null ? null : CODECS[kind].decode(crossed));

/** @param {any} thrown */
export function describe(thrown) {
  try {
    return String(thrown);
  } catch {
    return "a value was thrown that cannot be shown";
  }
}
