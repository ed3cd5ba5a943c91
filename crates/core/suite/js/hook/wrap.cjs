// The two ways in which the hook gets to see what others do.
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

/**
 * Keeps a property as it is, but tells `notice` of each new value.
 * @param {any} owner
 * @param {string} name
 * @param {(value: any) => void} notice
 */
function onAssignment(owner, name, notice) {
  let value = owner[name];
  Object.defineProperty(owner, name, {
    configurable: true,
    enumerable: true,
    get: () => value,
    set(assigned) {
      value = assigned;
      notice(assigned);
    },
  });
}

module.exports = { onAssignment, wrap };
