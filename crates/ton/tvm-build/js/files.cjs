// The source files that a compiler reads.
//
// They must be named and decoded exactly as the compiler's package does it: `reflect.sourceLocation()` and string
// literals carry both into the code.
"use strict";

const { isUtf8 } = require("node:buffer");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

/** @typedef {import("./compile.cjs").Request} Request */

/**
 * @typedef {object} Source
 * @property {string} name
 * @property {string} text
 * @property {string} [digest] SHA-256 of the bytes on disk; absent for the standard library
 * @property {boolean} [lossy] whether bytes that are not UTF-8 were replaced
 */

const LARGEST_SOURCE = 16 << 20;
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
    const replacement = this.request.replacements?.[name];
    if (replacement !== undefined) return replacement;
    if (!BUNDLED.test(name)) {
      if (this.isOutside(name)) throw new Error(`${name} is outside the folder of these sources`);
      const source = this.sources.get(name) ?? this.withAppendices(readSource(name));
      this.sources.set(name, source);
      return source.text;
    }
    const text = this.bundled[name];
    if (text === undefined) throw new Error(`the standard library has no ${name}`);
    if (name.startsWith("@stdlib/")) this.sources.set(name, { name, text });
    return text;
  }

  /** @param {string} name */
  isOutside(name) {
    const { confinedTo } = this.request;
    return confinedTo ? !path.resolve(name).startsWith(path.resolve(confinedTo) + path.sep) : false;
  }

  /** @param {Source} source */
  withAppendices(source) {
    const own = this.request.appendices.filter(([name]) => path.posix.normalize(name) === path.posix.normalize(source.name));
    return { ...source, text: source.text + own.map(([, text]) => text).join("") };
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

module.exports = { Files };
