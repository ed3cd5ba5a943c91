// The file of the data that comes with events.
//
// The system's work for a long write can take as long as the calls that made the data, so one of Node's own threads
// may do it. Such a write's callback cannot be waited for here. The file's size tells whether it is done, and if it is
// not, the same bytes are written to the same place again.
"use strict";

// Tests may mock these later.
const { fstatSync, openSync, write, writeSync } = require("node:fs");

class Attachments {
  #file;
  /** How many bytes are known to be in the file. */
  #size = 0;
  /** Room for what is written in the background. */
  #room = new Uint8Array();

  /** @param {string} path */
  constructor(path) {
    this.#file = openSync(path, "wx", 0o600);
  }

  /** @param {Uint8Array} bytes */
  append(bytes) {
    for (let done = 0; done < bytes.length; ) {
      done += writeSync(this.#file, bytes, done, bytes.length - done, this.#size + done);
    }
    this.#size += bytes.length;
  }

  /**
   * Starts to append a copy of `bytes`. Gives the function that finishes it, which must be called before the next.
   * @param {Uint8Array} bytes
   */
  startToAppend(bytes) {
    if (this.#room.length < bytes.length) this.#room = new Uint8Array(2 * bytes.length);
    const copy = this.#room.subarray(0, bytes.length);
    copy.set(bytes);
    // A failure shows when the bytes are written again.
    write(this.#file, copy, 0, copy.length, this.#size, () => {});
    return () => {
      if (fstatSync(this.#file).size >= this.#size + copy.length) {
        this.#size += copy.length;
        return;
      }
      // The other thread may still read it.
      this.#room = new Uint8Array();
      this.append(copy);
    };
  }
}

module.exports = { Attachments };
