// The package that a watched file belongs to.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");

/**
 * @param {string} folder
 * @returns {{name?: string, version?: string}}
 */
function manifest(folder) {
  try {
    // Under Plug'n'Play only the function that Yarn has put in `fs` can see into the package's archive.
    return JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));
  } catch {
    return {};
  }
}

/**
 * The `.pnp.cjs` without which a file cannot be loaded again, if Yarn's Plug'n'Play provides the file.
 * @param {string} file
 * @returns {string | undefined}
 */
function pnpRuntime(file) {
  return /** @type {any} */ (Module).findPnpApi?.(file)?.resolveRequest("pnpapi", null);
}

module.exports = { manifest, pnpRuntime };
