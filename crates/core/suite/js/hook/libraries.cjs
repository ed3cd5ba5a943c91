// Takes the calls of C# libraries from their loaders.
//
// A loader looks for the recorder on `node:fs`, because that is the same object in the realm of every test file.
"use strict";

const fs = require("node:fs");
const { fileURLToPath } = require("node:url");

const { currentPlace } = require("./places.cjs");
const { drain, hold, release, report, wellFormed } = require("./spool.cjs");

/** So many bytes of calls are held back at most. A write costs less for each byte the longer it is. */
const BATCH = 768 << 10;

let instances = 0;
/** How many calls are in progress: an import of one library may call another. */
let running = 0;
/**
 * The instances that have calls to send.
 * @type {Set<Instance>}
 */
const pending = new Set();

/** One instance of a library's module. */
class Instance {
  #number = instances++;
  /**
   * Where the calls that are held back were made.
   * @type {{test: number, stage: string | null, retry: number} | null}
   */
  #place = null;

  /**
   * @param {{name: string, hash: string, url?: string}} module
   * @param {any} realm
   * @param {(send: (tape: Uint8Array) => void) => void} takeTape lends the calls that have ended since the last time
   */
  constructor({ name, hash, url }, realm, takeTape) {
    this.realm = realm;
    this.takeTape = takeTape;
    const file = url?.startsWith("file:") ? fileURLToPath(url) : null;
    report(() => ({ library: { instance: { name: wellFormed(name), hash, file } } }));
  }

  beginCall() {
    const place = currentPlace(this.realm);
    const last = this.#place;
    if (place?.test.number !== last?.test || place?.stage !== last?.stage || place?.retry !== last?.retry) {
      release();
      this.#place = place && { test: place.test.number, stage: place.stage, retry: place.retry };
    }
    running += 1;
    // A runner may end its worker as soon as that is idle.
    hold(sendAll, Boolean(place));
  }

  /** @param {number} size how many bytes of calls are held back */
  endCall(size) {
    running -= 1;
    pending.add(this);
    if (size > BATCH) drain();
  }

  send() {
    const calls = { instance: this.#number, place: this.#place };
    this.takeTape((tape) => report(() => ({ library: { calls: { ...calls, size: tape.length } } }), tape));
  }
}

function sendAll() {
  for (const instance of pending) instance.send();
  pending.clear();
  return running === 0;
}

function offerRecorder() {
  Object.defineProperty(fs, Symbol.for("stackmark.recorder"), { value: Instance, configurable: true });
}

module.exports = { offerRecorder };
