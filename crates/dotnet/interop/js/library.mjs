// The library that this loader is for, and the place where it runs.

/** @typedef {{kind: string, nullable: boolean}} Type */
/** @typedef {{convention: "loader" | "plain", parameters: (Type & {name: string})[], result: Type | null}} Signature */
/** @typedef {Signature & {name: string, symbol: string}} Export */
/** @typedef {Signature & {name: string, module: string | null}} Import */
/** @typedef {"stdout" | "stderr"} Stream */
/** @typedef {{imports?: any, record?: boolean, wasm?: any, print?: (text: string, stream: Stream) => void}} Options */

/** @type {{name: string, hash: string, build: string, exports: Export[], imports: Import[]}} */
export const LIBRARY = JSON.parse("DESCRIPTION");

/** The modules of Node.js, without an `import` that bundlers would try to resolve. */
export const builtin = (/** @type {string} */ name) => /** @type {any} */ (globalThis).process?.getBuiltinModule?.(name);
