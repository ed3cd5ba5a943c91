"use strict";

/** @typedef {(this: any, ...args: any[]) => any} Method */

/**
 * Replaces a method with one that is made from it.
 * @param {any} owner
 * @param {string} name
 * @param {(original: Method) => Method} wrapper
 */
function wrap(owner, name, wrapper) {
  owner[name] = wrapper(owner[name]);
}

module.exports = { wrap };
