// Keeps the tapes of one instance, for `recording` and for `stackmark record`.

/** @import { Memory } from "./memory.mjs" */
import { fileOf } from "./file.mjs";
import { LIBRARY, builtin } from "./library.mjs";
import { KEPT, Tape } from "./tape.mjs";

/** Below this address is the stack, which holds nothing between two calls. */
const STACK_TOP = 8 << 20;

/** The class by which `stackmark record` takes calls, if this process runs under it. */
export const hookClass = () => builtin("node:fs")?.[Symbol.for("stackmark.recorder")];

export class Recorder {
  tape = new Tape();
  /** @type {Tape | undefined} */
  #earlierTape;
  /** @type {{beginCall(): void, endCall(size: number): void} | undefined} */
  #hook;

  /**
   * @param {Memory} memory
   * @param {boolean} keepsCalls whether the calls stay here, whoever else takes them
   * @param {URL | undefined} url the module's
   */
  constructor(memory, keepsCalls, url) {
    this.memory = memory;
    this.keepsCalls = keepsCalls;
    const Hook = hookClass();
    if (!Hook) return;
    const about = { name: LIBRARY.name, hash: LIBRARY.hash, url: url?.href };
    this.#hook = new Hook(about, globalThis, (/** @type {any} */ send) => this.tape.take(send, keepsCalls));
  }

  /** Starts an outermost call. */
  beginCall() {
    this.#hook?.beginCall();
  }

  /**
   * Ends an outermost call. A tape that has grown long makes way for one that starts from here.
   * @param {boolean} hasStopped whether the memory is in an unknown state
   */
  endCall(hasStopped) {
    const { tape, memory } = this;
    tape.whole = tape.length;
    const isFull = this.keepsCalls && tape.whole > KEPT && tape.whole > memory.buffer.byteLength && !hasStopped;
    this.#hook?.endCall(isFull ? Infinity : tape.whole - tape.taken);
    if (!isFull) return;
    this.tape = new Tape(new Uint8Array(memory.buffer.slice(STACK_TOP)), this.#earlierTape?.bytes);
    this.#earlierTape = tape;
  }

  file() {
    return fileOf(this.#earlierTape ? [this.#earlierTape, this.tape] : [this.tape]);
  }
}
