// One instance of the module: the calls into it, and those that it makes of the host.

/** @import { Import, Options } from "./library.mjs" */
import { Call, escaped } from "./call.mjs";
import { utf8 } from "./file.mjs";
import { LIBRARY } from "./library.mjs";
import { Memory } from "./memory.mjs";
import { Recorder, hookClass } from "./recorder.mjs";
import { ANSWER, CALL, FAILURE, IMPORT, RETURN, STOP, THROW } from "./tape.mjs";
import { decode, describe, encode, textOf } from "./values.mjs";
import { wasi } from "./wasi.mjs";

export class Instance {
  /** @type {any} */
  #exports;
  #memory = new Memory();
  /** The innermost call in progress. */
  #call = /** @type {Call} */ (/** @type {unknown} */ (undefined));
  /**
   * What has left the module's memory in an unknown state.
   * @type {{cause: unknown} | undefined}
   */
  #stopped;
  /** @type {Recorder | undefined} */
  #recorder;

  /** @param {Options} options */
  constructor(options) {
    this.options = options;
  }

  /**
   * @param {WebAssembly.Module} module
   * @param {URL | undefined} url
   */
  async start(module, url) {
    /** @type {any} */
    const imports = Object.create(null);
    const record = (/** @type {Uint8Array} */ input) => this.#tape?.value(input);
    imports["wasi_snapshot_preview1"] = wasi(this.#memory, record, this.options.print ?? undefined);
    imports["stackmark:loader"] = this.#carriers();
    for (const [index, declared] of LIBRARY.imports.entries()) {
      if (declared.module === null) continue;
      // A function that is missing is reported now, and not at some rare call.
      this.#resolve(declared);
      if (declared.convention === "loader") continue;
      imports[declared.module] ??= Object.create(null);
      imports[declared.module][declared.name] = (/** @type {any[]} */ ...crossed) => this.#callPlain(index, crossed);
    }
    this.#exports = (await WebAssembly.instantiate(module, imports)).exports;
    this.#memory.exported = this.#exports.memory;

    const keepsCalls = this.options.record === true;
    if (keepsCalls || hookClass()) this.#recorder = new Recorder(this.#memory, keepsCalls, url);
  }

  get #tape() {
    return this.#recorder?.tape;
  }

  /** The function that JavaScript calls for an export. @param {number} index */
  exported(index) {
    const declared = LIBRARY.exports[index];
    const { parameters, result } = declared;
    const [entry, isPlain] = [this.#exports[declared.symbol], declared.convention === "plain"];
    return (/** @type {unknown[]} */ ...values) => {
      const incoming = [];
      for (let at = 0; at < parameters.length; at++) incoming.push(encode(parameters[at], values[at], declared));
      const call = new Call(incoming);
      if (this.#run(index, call, entry, isPlain)) throw escaped(call);
      return result ? decode(result, call.given[0]) : undefined;
    };
  }

  /**
   * Tells whether an exception has left the export.
   * @param {number} index
   * @param {Call} call
   * @param {Function} entry
   * @param {boolean} isPlain
   */
  #run(index, call, entry, isPlain) {
    const [outer, tape] = [this.#call, this.#tape];
    if (this.#stopped) throw new Error(`${LIBRARY.name} has stopped: load it again`, this.#stopped);
    if (outer && !outer.isInImport) throw new Error(`${LIBRARY.name} cannot be called while it prints`);
    if (!outer) this.#recorder?.beginCall();
    tape?.start(CALL, index);
    this.#call = call;
    try {
      const hasFailed = isPlain ? this.#enterPlain(call, entry) : entry() !== 0;
      tape?.mark(hasFailed ? FAILURE : RETURN);
      return hasFailed;
    } catch (cause) {
      // No `finally` of the library's has run, and its collector may have been halfway.
      this.#stopped ??= { cause };
      if (!outer) tape?.block(STOP, utf8(describe(this.#stopped.cause)));
      throw cause;
    } finally {
      this.#call = outer;
      if (!outer) this.#recorder?.endCall(this.#stopped !== undefined);
    }
  }

  /**
   * @param {Call} call
   * @param {Function} entry
   */
  #enterPlain(call, entry) {
    for (const value of call.incoming) this.#tape?.value(/** @type {number | bigint} */ (value));
    const result = entry(...call.incoming);
    if (result !== undefined) this.#give(result);
    return false;
  }

  /** The file for `stackmark run`. */
  recording() {
    if (this.#recorder?.keepsCalls) return this.#recorder.file();
    throw new Error(`${LIBRARY.name} is not being recorded: load it with { record: true }`);
  }

  /** @param {number | bigint | Uint8Array | null} value */
  #give(value) {
    this.#tape?.value(value);
    this.#call.given.push(value);
  }

  /** The functions through which the module takes and gives values. `overlay/runtime/Boundary.cs` explains them. */
  #carriers() {
    const take = () => {
      const value = /** @type {any} */ (this.#call.incoming[this.#call.taken++]);
      this.#tape?.value(value);
      return value;
    };
    const give = (/** @type {number | bigint} */ value) => this.#give(value);
    return {
      take_number: take,
      take_long: take,
      take_size: () => {
        const value = this.#call.incoming[this.#call.taken];
        if (value === null) return take() ?? -1;
        return typeof value === "string" ? 2 * value.length : typeof value === "object" ? value.byteLength : 0;
      },
      take_block: (/** @type {number} */ address, /** @type {number} */ size) => {
        const value = /** @type {string | ArrayBufferView} */ (this.#call.incoming[this.#call.taken++]);
        const block = this.#memory.block(address, size);
        if (typeof value === "string") {
          const units = new Uint16Array(this.#memory.buffer, address, value.length);
          for (let at = 0; at < value.length; at++) units[at] = value.charCodeAt(at);
        } else if (size > 0) {
          block.set(new Uint8Array(value.buffer, value.byteOffset, size));
        }
        this.#tape?.value(block);
      },
      give_number: give,
      give_long: give,
      give_null: () => this.#give(null),
      give_block: (/** @type {number} */ address, /** @type {number} */ size) => {
        this.#give(this.#memory.block(address, size));
      },
      give_exception: this.#giveException.bind(this),
      call: this.#callImport.bind(this),
    };
  }

  /**
   * @param {number} depth 0 for the exception itself, and then 1 more for each inner one
   * @param {number} name the address of its type's name
   * @param {number} nameSize
   * @param {number} message
   * @param {number} messageSize
   */
  #giveException(depth, name, nameSize, message, messageSize) {
    const blocks = [this.#memory.block(name, nameSize), this.#memory.block(message, messageSize)];
    for (const block of blocks) this.#tape?.value(block);
    const error = new Error(textOf(blocks[1]));
    Object.defineProperty(error, "name", { value: textOf(blocks[0]), configurable: true, writable: true });
    // The library's frames are still there, below those of its search for a handler.
    const limit = Error.stackTraceLimit;
    Reflect.set(Error, "stackTraceLimit", limit + 20);
    Error.captureStackTrace?.(error, this.#giveException);
    Reflect.set(Error, "stackTraceLimit", limit);

    const { errors } = this.#call;
    errors.length = depth;
    if (depth > 0) errors[depth - 1].cause = error;
    errors.push(error);
  }

  /** @param {Import} declared */
  #resolve({ module, name, convention }) {
    let [owner, found] = [undefined, module === null ? globalThis : this.options.imports?.[module]];
    for (const key of convention === "plain" ? [name] : name.split(".")) [owner, found] = [found, found?.[key]];
    if (typeof found === "function") return { owner, found };
    const where = module === null ? "globalThis" : `imports[${JSON.stringify(module)}]`;
    throw new TypeError(`${LIBRARY.name} needs the function ${name} in ${where}`);
  }

  /**
   * Runs a function of the host's, and gives its result as that crosses.
   * @param {number} index
   * @param {unknown[]} crossed
   */
  #ask(index, crossed) {
    const [declared, call] = [LIBRARY.imports[index], this.#call];
    this.#tape?.start(IMPORT, index);
    const values = declared.parameters.map((type, at) => decode(type, crossed[at]));
    call.isInImport = true;
    try {
      const { owner, found } = this.#resolve(declared);
      const result = found.apply(owner, values);
      return declared.result ? [encode(declared.result, result, declared)] : [];
    } finally {
      call.isInImport = false;
    }
  }

  /**
   * Tells whether the import threw. The module then takes the message, and otherwise the result.
   * @param {number} index
   */
  #callImport(index) {
    const call = this.#call;
    let hasThrown = false;
    try {
      call.incoming = this.#ask(index, call.given.splice(0));
    } catch (thrown) {
      call.passing = { thrown, message: describe(thrown) };
      [call.incoming, hasThrown] = [[call.passing.message], true];
    }
    if (this.#stopped) throw this.#stopped.cause;
    call.taken = 0;
    this.#tape?.mark(hasThrown ? THROW : ANSWER);
    return hasThrown;
  }

  /**
   * A plain import has no way to fail, so what it throws stops the instance.
   * @param {number} index
   * @param {(number | bigint)[]} crossed
   */
  #callPlain(index, crossed) {
    for (const value of crossed) this.#tape?.value(value);
    const [result] = this.#ask(index, crossed);
    if (this.#stopped) throw this.#stopped.cause;
    this.#tape?.mark(ANSWER);
    if (result !== undefined) this.#tape?.value(/** @type {number | bigint} */ (result));
    return result;
  }
}
