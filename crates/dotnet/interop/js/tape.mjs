// The tape: every value that crosses, in order.
//
// The module pulls its arguments from the loader one by one, and pushes its result. Those and the host's answers are all
// that it ever learns, so a list of them is enough to run it again.

/** The events of a tape, as `src/tape.rs` explains them. */
export const [CALL, RETURN, FAILURE, IMPORT, ANSWER, THROW, STOP, NULL, NUMBER, LONG, BLOCK] = Array(11).keys();

/** An instance keeps at least so many bytes of its latest calls. */
export const KEPT = 32 << 20;

export class Tape {
  length = 0;
  /** Where the last outermost call has ended. */
  whole = 0;
  /** Up to where `stackmark record` has taken it. */
  taken = 0;

  /**
   * @param {Uint8Array} memory what the module's memory holds at the start, unless that is the module's own start
   * @param {Uint8Array} bytes room to write in
   */
  constructor(memory = new Uint8Array(), bytes = new Uint8Array(1 << 20)) {
    this.memory = memory;
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer);
  }

  /**
   * Gives the place for an event's data. The event counts once `length` has moved, since the stack may overflow here.
   * @param {number} tag
   * @param {number} size
   */
  #open(tag, size) {
    if (this.length + 1 + size > this.bytes.length) {
      // Pages cost nothing until they are written, and then more than all else, so a tape should not move twice.
      const bytes = new Uint8Array(Math.max(2 * (this.length + 1 + size), KEPT * 1.25));
      const view = new DataView(bytes.buffer);
      bytes.set(this.bytes);
      [this.bytes, this.view] = [bytes, view];
    }
    this.bytes[this.length] = tag;
    return this.length + 1;
  }

  /** @param {number} tag */
  mark(tag) {
    this.length = this.#open(tag, 0);
  }

  /**
   * @param {number} tag
   * @param {number} index
   */
  start(tag, index) {
    const at = this.#open(tag, 4);
    this.view.setUint32(at, index, true);
    this.length = at + 4;
  }

  /** @param {number | bigint | Uint8Array | null} value */
  value(value) {
    if (value === null) return this.mark(NULL);
    if (typeof value === "object") return this.block(BLOCK, value);
    const at = this.#open(typeof value === "number" ? NUMBER : LONG, 8);
    if (typeof value === "number") this.view.setFloat64(at, value, true);
    else this.view.setBigInt64(at, value, true);
    this.length = at + 8;
  }

  /**
   * @param {number} tag
   * @param {Uint8Array} block
   */
  block(tag, block) {
    const at = this.#open(tag, 4 + block.length);
    this.view.setUint32(at, block.length, true);
    this.bytes.set(block, at + 4);
    this.length = at + 4 + block.length;
  }

  /**
   * @param {(calls: Uint8Array) => void} send is lent the calls that have ended since the last time
   * @param {boolean} keeps
   */
  take(send, keeps) {
    send(this.bytes.subarray(this.taken, this.whole));
    if (!keeps) {
      this.bytes.copyWithin(0, this.whole, this.length);
      this.length -= this.whole;
      this.whole = 0;
    }
    this.taken = this.whole;
  }
}
