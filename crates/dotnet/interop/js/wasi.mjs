// What the class library needs of WASI: a console without input, clocks and random bytes.

/** @import { Stream } from "./library.mjs" */
/** @import { Memory } from "./memory.mjs" */
import { LIBRARY, builtin } from "./library.mjs";

/** The numbers of WASI's errors. */
const [SUCCESS, BAD_DESCRIPTOR] = [0, 8];

/**
 * @param {Memory} memory
 * @param {(input: Uint8Array) => void} record takes what a replay could not work out by itself
 * @param {(text: string, stream: Stream) => void} print
 * @returns {Record<string, (...values: any[]) => number>}
 */
export function wasi(memory, record, print = defaultPrinter()) {
  const view = () => new DataView(memory.buffer);
  /** @type {Partial<Record<Stream, TextDecoder>>} */
  const decoders = {};
  /** The end of standard error, which says why the module gives up. */
  let errorText = "";

  /**
   * @param {Stream} stream
   * @param {Uint8Array} block
   */
  function write(stream, block) {
    const Decoder = globalThis.TextDecoder ?? builtin("node:util").TextDecoder;
    const text = (decoders[stream] ??= new Decoder("utf-8", { ignoreBOM: true })).decode(block, { stream: true });
    if (stream === "stderr") errorText = text;
    print(text, stream);
  }

  return {
    fd_write: (descriptor, vectors, count, written) => {
      // With an empty write elsewhere, the module asks whether its host takes any exit status.
      if (descriptor !== 1 && descriptor !== 2 && count > 0) return BAD_DESCRIPTOR;
      let total = 0;
      for (let vector = vectors; vector < vectors + 8 * count; vector += 8) {
        const block = memory.block(view().getUint32(vector, true), view().getUint32(vector + 4, true));
        write(descriptor === 1 ? "stdout" : "stderr", block);
        total += block.length;
      }
      view().setUint32(written, total, true);
      return SUCCESS;
    },
    fd_read: (descriptor, _vectors, _count, read) => {
      if (descriptor !== 0) return BAD_DESCRIPTOR;
      view().setUint32(read, 0, true);
      return SUCCESS;
    },
    args_sizes_get: (count, size) => {
      for (const address of [count, size]) view().setUint32(address, 0, true);
      return SUCCESS;
    },
    args_get: () => SUCCESS,
    clock_time_get: (clock, _precision, address) => {
      const time = clock === 0 ? BigInt(Date.now()) * 1_000_000n : BigInt(Math.round(performance.now() * 1e6));
      view().setBigInt64(address, time, true);
      record(memory.block(address, 8));
      return SUCCESS;
    },
    random_get: (address, size) => {
      const block = memory.block(address, size);
      for (let at = 0; at < size; at += 65536) crypto.getRandomValues(block.subarray(at, at + 65536));
      record(block);
      return SUCCESS;
    },
    proc_exit: (code) => {
      const report = /(Unhandled exception\.|Process terminated\.)[^]*$/.exec(errorText)?.[0].trim();
      throw new Error(report ?? `${LIBRARY.name} has exited with code ${code}`);
    },
  };
}

/** A browser's console takes only whole lines. @returns {(text: string, stream: Stream) => void} */
function defaultPrinter() {
  const process = builtin("node:process");
  if (process?.stdout) return (text, stream) => process[stream].write(text);
  const unfinished = { stdout: "", stderr: "" };
  return (text, stream) => {
    const lines = (unfinished[stream] + text).split("\n");
    unfinished[stream] = lines.pop() ?? "";
    for (const line of lines) console[stream === "stdout" ? "log" : "error"]("%s", line);
  };
}
