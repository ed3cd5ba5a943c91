// An instance of Kinds.cs whose imports do next to nothing.
import { load } from "./build/Kinds.mjs";

const imports = { env: { scale: () => 0 }, host: { text: { ask: () => "" } } };

/** @param {object} [options] */
export const start = (options) => load({ imports, ...options });
