// What a compiler throws, as one line of text.
"use strict";

/** @param {unknown} error */
function describe(error) {
  return error instanceof Error ? error.message.split("\n")[0] : `uncaught exception ${error}`;
}

module.exports = { describe };
