// Watches the sandbox's `Blockchain` for the names that tests give accounts.
"use strict";

const { currentPlace } = require("./places.cjs");
const { send, wellFormed } = require("./spool.cjs");
const { wrap } = require("./wrap.cjs");

/** The classes that say nothing about a contract. */
const ANONYMOUS = ["Object", "TreasuryContract"];

/** Each name that has been sent, with its file and its account. */
const told = new Set();

/**
 * Sends a name, unless this account has had it before: the sandbox's metadata repeats the name of a wrapper's class.
 * @param {any} realm
 * @param {any} address
 * @param {unknown} name
 * @param {boolean} isClass
 */
function tell(realm, address, name, isClass) {
  if (typeof name !== "string" || name === "" || ANONYMOUS.includes(name)) return;
  const file = currentPlace(realm)?.test.file;
  const account = { file: file && wellFormed(file), address: address.toRawString(), name: wellFormed(name.slice(0, 100)) };
  const key = JSON.stringify(account);
  if (told.has(key)) return;
  told.add(key);
  send({ account: { ...account, is_class: isClass } });
}

/**
 * A name is never worth a failure of the tests, which may hand the sandbox anything for an address.
 * @param {() => void} note
 */
function attempt(note) {
  try {
    note();
  } catch {
    // The account stays without a name.
  }
}

/** @type {import("./loaders.cjs").Watcher} */
function watchAccounts(exports, _file, realm) {
  const blockchain = exports.Blockchain?.prototype ?? {};
  if (!["treasury", "openContract", "getContract"].every((method) => blockchain[method])) return;

  /**
   * The seed of the treasury that is being made. `treasury` opens its wallet before it awaits anything.
   * @type {unknown}
   */
  let seed;
  wrap(blockchain, "treasury", (make) => function (...args) {
    [seed] = args;
    try {
      return make.apply(this, args);
    } finally {
      seed = undefined;
    }
  });

  wrap(blockchain, "openContract", (open) => function (...args) {
    const [contract, name] = args;
    attempt(() => {
      tell(realm, contract.address, seed ?? name, false);
      tell(realm, contract.address, contract.constructor?.name, true);
    });
    return open.apply(this, args);
  });

  // Tests can also write a name into the metadata. Every execution starts with this call.
  wrap(blockchain, "getContract", (get) => function (...args) {
    const [address] = args;
    attempt(() => {
      const meta = this.meta?.get(address);
      tell(realm, address, meta?.treasurySeed ?? meta?.wrapperName, false);
    });
    return get.apply(this, args);
  });
}

module.exports = { watchAccounts };
