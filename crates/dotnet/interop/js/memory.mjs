// The module's memory.

export class Memory {
  /** It is set once the module is instantiated. */
  exported = /** @type {WebAssembly.Memory} */ (/** @type {unknown} */ (undefined));
  #buffer = new ArrayBuffer(0);
  #bytes = new Uint8Array(this.#buffer);

  /** Asking the engine for the buffer takes longer than a short call. Growing the memory empties every view of it. */
  get buffer() {
    if (this.#bytes.length === 0) {
      this.#buffer = this.exported.buffer;
      this.#bytes = new Uint8Array(this.#buffer);
    }
    return this.#buffer;
  }

  /**
   * A view, which must be read before the module runs on.
   * @param {number} address
   * @param {number} size
   */
  block(address, size) {
    return new Uint8Array(this.buffer, address, size);
  }
}
