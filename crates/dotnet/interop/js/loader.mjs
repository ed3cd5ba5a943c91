// Loads a C# library in a browser, a worker or Node.js, and on request records its calls.
//
// The module pulls its arguments from here one by one, and pushes its result. Those and the host's answers are all that
// it ever learns, so a list of them, the tape, is enough to run it again.

/** @typedef {{kind: string, nullable: boolean}} Type */
/** @typedef {{convention: "loader" | "plain", parameters: (Type & {name: string})[], result: Type | null}} Signature */
/** @typedef {Signature & {name: string, symbol: string}} Export */
/** @typedef {Signature & {name: string, module: string | null}} Import */
/** @typedef {"stdout" | "stderr"} Stream */
/** @typedef {{imports?: any, record?: boolean, wasm?: any, print?: (text: string, stream: Stream) => void}} Options */

/** @type {{name: string, hash: string, build: string, exports: Export[], imports: Import[]}} */
const LIBRARY = JSON.parse("DESCRIPTION");

/** The modules of Node.js, without an `import` that bundlers would try to resolve. */
const builtin = (/** @type {string} */ name) => /** @type {any} */ (globalThis).process?.getBuiltinModule?.(name);

// Values

/**
 * A value as it crosses: a number, 64 bits, the text or the items of a block of memory, or null.
 * @typedef {number | bigint | string | ArrayBufferView | null} Crossing
 */

/**
 * @typedef {object} Codec
 * @property {string} expected
 * @property {(value: any) => Crossing | undefined} encode gives nothing for a value of another type
 * @property {(crossed: any) => unknown} decode a block comes as a view of the module's memory
 */

/** @type {(least: number, most: number) => Codec} */
const integers = (least, most) => ({
  expected: `an integer from ${least} to ${most}`,
  encode: (value) => (Number.isInteger(value) && value >= least && value <= most ? value : undefined),
  // The engine takes the 32 bits of a plain `uint` for signed.
  decode: (number) => (least === 0 ? number >>> 0 : number),
});

/** @type {(expected: string, wrap: (bits: number, value: bigint) => bigint) => Codec} */
const bigints = (expected, wrap) => ({
  expected,
  encode: (value) => (typeof value === "bigint" && wrap(64, value) === value ? value : undefined),
  decode: (bits) => wrap(64, bits),
});

/** @type {Codec} */
const floats = {
  expected: "a number",
  encode: (value) => (typeof value === "number" ? value : undefined),
  decode: (number) => number,
};

/** @type {(Items: any, item: Codec) => Codec} */
const arrays = (Items, item) => ({
  expected: `a ${Items.name}, or an array in which each item is ${item.expected}`,
  encode(value) {
    // `instanceof` would refuse an array of another realm, as in a frame or under Jest.
    if (ArrayBuffer.isView(value)) {
      const isSame = /** @type {any} */ (value)[Symbol.toStringTag] === Items.name;
      return isSame && value.byteLength < 2 ** 31 ? value : undefined;
    }
    const items = Array.isArray(value) ? Array.from(value, item.encode) : [undefined];
    return items.includes(undefined) ? undefined : Items.from(items);
  },
  decode: (block) => new Items(block.slice().buffer),
});

/** Unlike `TextDecoder`, this keeps half a surrogate pair. @param {Uint8Array} block */
function textOf(block) {
  const units = new Uint16Array(block.buffer, block.byteOffset, block.length / 2);
  let text = "";
  for (let at = 0; at < units.length; at += 4096) {
    text += String.fromCharCode.apply(null, /** @type {any} */ (units.subarray(at, at + 4096)));
  }
  return text;
}

/** @type {Record<string, Codec>} */
const CODECS = {
  bool: {
    expected: "a boolean",
    encode: (value) => (typeof value === "boolean" ? Number(value) : undefined),
    decode: (number) => number !== 0,
  },
  char: {
    expected: "a string of length 1",
    encode: (value) => (typeof value === "string" && value.length === 1 ? value.charCodeAt(0) : undefined),
    decode: (number) => String.fromCharCode(number),
  },
  sbyte: integers(-128, 127),
  byte: integers(0, 255),
  short: integers(-32768, 32767),
  ushort: integers(0, 65535),
  int: integers(-(2 ** 31), 2 ** 31 - 1),
  uint: integers(0, 2 ** 32 - 1),
  safelong: integers(Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER),
  long: bigints("a bigint that fits a long", BigInt.asIntN),
  ulong: bigints("a bigint that fits a ulong", BigInt.asUintN),
  float: floats,
  double: floats,
  string: { expected: "a string", encode: (value) => (typeof value === "string" ? value : undefined), decode: textOf },
  bytes: arrays(Uint8Array, integers(0, 255)),
  ints: arrays(Int32Array, integers(-(2 ** 31), 2 ** 31 - 1)),
  doubles: arrays(Float64Array, floats),
};

/**
 * @param {Type & {name?: string}} type that of a parameter, or of a result
 * @param {unknown} value
 * @param {{name: string}} owner
 * @returns {Crossing}
 */
function encode({ kind, nullable, name }, value, owner) {
  const crossing = nullable && (value === null || value === undefined) ? null : CODECS[kind].encode(value);
  if (crossing !== undefined) return crossing;
  // Only a number is quoted, since other values may be long or secret.
  const found = typeof value === "number" ? value : value === null ? "null" : typeof value;
  const expected = CODECS[kind].expected + (nullable ? ", or null" : "");
  throw new TypeError(`${owner.name}: ${name ?? "the result"} must be ${expected}, but is ${found}`);
}

/** @type {(type: Type, crossed: unknown) => unknown} */
const decode = ({ kind }, crossed) => (crossed === null ? null : CODECS[kind].decode(crossed));

/** @param {any} thrown */
function describe(thrown) {
  try {
    return String(thrown);
  } catch {
    return "a value was thrown that cannot be shown";
  }
}

// Recording

/** The events of a tape, as `src/tape.rs` explains them. */
const [CALL, RETURN, FAILURE, IMPORT, ANSWER, THROW, STOP, NULL, NUMBER, LONG, BLOCK] = Array(11).keys();

/** Below this address is the stack, which holds nothing between two calls. */
const STACK_TOP = 8 << 20;
/** An instance keeps at least so many bytes of its latest calls. */
const KEPT = 32 << 20;

class Tape {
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

/** @param {string} text */
const utf8 = (text) => new (globalThis.TextEncoder ?? builtin("node:util").TextEncoder)().encode(text);

/** @param {Uint8Array[]} parts */
function joined(parts) {
  const all = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    all.set(part, at);
    at += part.length;
  }
  return all;
}

/** @param {number} word */
const wordBytes = (word) => Uint8Array.of(word, word >>> 8, word >>> 16, word >>> 24);

/**
 * A record of the file, as `src/recording.rs` reads it.
 * @param {unknown} header
 * @param {Uint8Array} body
 */
function fileRecord(header, body) {
  const json = utf8(JSON.stringify(header));
  const parts = [wordBytes(json.length), wordBytes(body.length), json, body];
  // Adler-32.
  let [low, high] = [1, 0];
  for (const part of parts) {
    for (let at = 0; at < part.length; at++) {
      low = (low + part[at]) % 65521;
      high = (high + low) % 65521;
    }
  }
  return [...parts, wordBytes((high << 16) | low)];
}

// Calls

/** What one call of an export has in progress. */
class Call {
  /** How many of `incoming` the module has taken. */
  taken = 0;
  /**
   * What the module has given: the arguments of an import, or at last the result. A block is a view of the
   * module's memory, which is read before the module runs on.
   * @type {unknown[]}
   */
  given = [];
  /**
   * The exception that is leaving the export, and then those inside it.
   * @type {Error[]}
   */
  errors = [];
  /**
   * What an import threw last.
   * @type {{thrown: unknown, message: string} | undefined}
   */
  passing;
  /** Whether the module waits for an import, which alone may call it again. */
  isInImport = false;

  /** @param {Crossing[]} incoming the arguments, and later the answer of each import */
  constructor(incoming) {
    this.incoming = incoming;
  }
}

/** The numbers of WASI's errors. */
const [SUCCESS, BAD_DESCRIPTOR] = [0, 8];

class Instance {
  /** @type {any} */
  #exports;
  #bytes = new Uint8Array();
  /** The innermost call in progress. */
  #call = /** @type {Call} */ (/** @type {unknown} */ (undefined));
  /**
   * What has left the module's memory in an unknown state.
   * @type {{cause: unknown} | undefined}
   */
  #stopped;
  /** @type {Tape | undefined} */
  #tape;
  /** @type {Tape | undefined} */
  #earlierTape;
  /**
   * That of `stackmark record`.
   * @type {{beginCall(): void, endCall(size: number): void} | undefined}
   */
  #recorder;
  /** @type {Partial<Record<Stream, TextDecoder>>} */
  #decoders = {};
  /** The end of standard error, which says why the module gives up. */
  #errorText = "";

  /** @param {Options} options */
  constructor(options) {
    this.options = options;
    this.keepsCalls = options.record === true;
    this.print = options.print ?? defaultPrinter();
  }

  /**
   * @param {WebAssembly.Module} module
   * @param {URL | undefined} url
   */
  async start(module, url) {
    /** @type {any} */
    const imports = Object.create(null);
    imports["wasi_snapshot_preview1"] = this.#wasi();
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

    const Recorder = builtin("node:fs")?.[Symbol.for("stackmark.recorder")];
    if (this.keepsCalls || Recorder) this.#tape = new Tape();
    if (Recorder) {
      const about = { name: LIBRARY.name, hash: LIBRARY.hash, url: url?.href };
      const take = (/** @type {any} */ send) => this.#tape?.take(send, this.keepsCalls);
      this.#recorder = new Recorder(about, globalThis, take);
    }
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
      if (!outer && tape) this.#keep(tape);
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

  /** Ends an outermost call. A tape that has grown long makes way for one that starts from here. @param {Tape} tape */
  #keep(tape) {
    tape.whole = tape.length;
    const isFull = this.keepsCalls && tape.whole > KEPT && tape.whole > this.#memory().length && !this.#stopped;
    this.#recorder?.endCall(isFull ? Infinity : tape.whole - tape.taken);
    if (!isFull) return;
    this.#tape = new Tape(this.#memory().slice(STACK_TOP), this.#earlierTape?.bytes);
    this.#earlierTape = tape;
  }

  /** The file for `stackmark run`. */
  recording() {
    if (!this.keepsCalls) throw new Error(`${LIBRARY.name} is not being recorded: load it with { record: true }`);
    const tapes = /** @type {Tape[]} */ ([this.#earlierTape, this.#tape].filter(Boolean));
    const calls = { calls: { instance: 0, place: null } };
    return joined([
      utf8("stackmark calls\n"),
      wordBytes(1),
      ...fileRecord({ instance: { name: LIBRARY.name, hash: LIBRARY.hash } }, tapes[0].memory),
      ...tapes.flatMap((tape) => fileRecord(calls, tape.bytes.subarray(0, tape.whole))),
      ...fileRecord("end", new Uint8Array()),
    ]);
  }

  /** Growing the memory empties every view of it. */
  #memory() {
    if (this.#bytes.length === 0) this.#bytes = new Uint8Array(this.#exports.memory.buffer);
    return this.#bytes;
  }

  /** @type {(address: number, size: number) => Uint8Array} */
  #block(address, size) {
    return new Uint8Array(this.#memory().buffer, address, size);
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
        const memory = this.#memory();
        if (typeof value === "string") {
          const units = new Uint16Array(memory.buffer, address, value.length);
          for (let at = 0; at < value.length; at++) units[at] = value.charCodeAt(at);
        } else if (size > 0) {
          memory.set(new Uint8Array(value.buffer, value.byteOffset, size), address);
        }
        this.#tape?.value(this.#block(address, size));
      },
      give_number: give,
      give_long: give,
      give_null: () => this.#give(null),
      give_block: (/** @type {number} */ address, /** @type {number} */ size) => this.#give(this.#block(address, size)),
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
    const blocks = [this.#block(name, nameSize), this.#block(message, messageSize)];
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

  /** What the class library needs of WASI: a console without input, clocks and random bytes. */
  #wasi() {
    const view = () => new DataView(this.#memory().buffer);
    /** @type {Record<string, (...values: any[]) => number>} */
    const functions = {
      fd_write: (descriptor, vectors, count, written) => {
        // With an empty write elsewhere, the module asks whether its host takes any exit status.
        if (descriptor !== 1 && descriptor !== 2 && count > 0) return BAD_DESCRIPTOR;
        let total = 0;
        for (let vector = vectors; vector < vectors + 8 * count; vector += 8) {
          const block = this.#block(view().getUint32(vector, true), view().getUint32(vector + 4, true));
          this.#write(descriptor === 1 ? "stdout" : "stderr", block);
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
        this.#tape?.value(this.#block(address, 8));
        return SUCCESS;
      },
      random_get: (address, size) => {
        const block = this.#block(address, size);
        for (let at = 0; at < size; at += 65536) crypto.getRandomValues(block.subarray(at, at + 65536));
        this.#tape?.value(block);
        return SUCCESS;
      },
      proc_exit: (code) => {
        const report = /(Unhandled exception\.|Process terminated\.)[^]*$/.exec(this.#errorText)?.[0].trim();
        throw new Error(report ?? `${LIBRARY.name} has exited with code ${code}`);
      },
    };
    return functions;
  }

  /**
   * @param {Stream} stream
   * @param {Uint8Array} block
   */
  #write(stream, block) {
    const Decoder = globalThis.TextDecoder ?? builtin("node:util").TextDecoder;
    const text = (this.#decoders[stream] ??= new Decoder("utf-8", { ignoreBOM: true })).decode(block, { stream: true });
    if (stream === "stderr") this.#errorText = text;
    this.print(text, stream);
  }
}

/** What an export throws. An import's own error gets through as itself. @param {Call} call */
function escaped({ errors: [error], passing }) {
  const isImports = error.name === "System.Runtime.InteropServices.JavaScript.JSException";
  return isImports && error.message === passing?.message ? passing.thrown : error;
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

// Loading

/** @type {Promise<WebAssembly.Module> | undefined} */
let ownModule;
/** @type {WeakMap<object, Instance>} */
const instances = new WeakMap();

/** @param {any} source */
async function compile(source) {
  const fs = builtin("node:fs");
  if (typeof source === "string" || typeof source?.href === "string") {
    const isRemote = !fs || /^(https?|data|blob):/.test(String(source));
    const file = () => (/^file:/.test(source) ? builtin("node:url").fileURLToPath(String(source)) : source);
    source = await (isRemote ? fetch(source) : fs.promises.readFile(file()));
  }
  if (typeof source?.arrayBuffer === "function") {
    if (source.ok === false) throw new Error(`cannot load ${source.url}: status ${source.status}`);
    source = await source.arrayBuffer();
  }
  const module = source instanceof WebAssembly.Module ? source : await WebAssembly.compile(source);

  // With another build, calls would reach the wrong methods, and a recording would name the wrong module.
  const [section] = WebAssembly.Module.customSections(module, "stackmark.interface");
  const description = Array.from(new Uint8Array(section ?? []), (byte) => String.fromCharCode(byte)).join("");
  if (!description.includes(LIBRARY.build)) {
    throw new Error(`this is not the build of ${LIBRARY.name}.wasm that its loader was written for: ship the pair`);
  }
  return module;
}

/**
 * Makes an instance of the library, and gives its methods by namespace and class.
 * @param {Options} [options]
 */
export async function load(options = {}) {
  const url = options.wasm === undefined ? new URL("./MODULE.wasm", import.meta.url) : undefined;
  if (url) {
    ownModule ??= compile(url);
    // The network may be back by the next try.
    ownModule.catch(() => (ownModule = undefined));
  }
  const instance = new Instance(options);
  await instance.start(await ((url && ownModule) || compile(options.wasm)), url);

  const api = Object.create(null);
  for (const [index, { name }] of LIBRARY.exports.entries()) {
    const path = name.split(".");
    const owner = path.slice(0, -1).reduce((object, key) => (object[key] ??= Object.create(null)), api);
    owner[path[path.length - 1]] = instance.exported(index);
  }
  instances.set(api, instance);
  return api;
}

/**
 * The calls so far of an instance that was loaded with `record: true`, as a file for `stackmark run`.
 * @param {object} api
 */
export function recording(api) {
  const instance = instances.get(api);
  if (!instance) throw new TypeError(`expected what load() of ${LIBRARY.name} gave`);
  return instance.recording();
}

/**
 * Has the browser save that file.
 * @param {object} api
 */
export function download(api, fileName = `${LIBRARY.name}.rec`) {
  const href = URL.createObjectURL(new Blob([recording(api)], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  // The browser reads it only once the download has begun.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
