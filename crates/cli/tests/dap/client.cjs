// Microsoft's test client on a `stackmark dap` process. Every message from the process is checked against the schema.
'use strict';

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { DebugClient } = require('@vscode/debugadapter-testsupport');
const { Ajv } = require('ajv');

/** @typedef {import('node:test').TestContext} TestContext */
/** @typedef {import('@vscode/debugprotocol').DebugProtocol.Variable} Variable */

const STACKMARK = String(process.env.STACKMARK);
const COMPILER = ['--compiler', String(process.env.NODE_PATH)];
const schema = new Ajv({ strict: false }).addSchema(require(String(process.env.DAP_SCHEMA)), 'dap');

/**
 * What is wrong with a message, if anything.
 * @param {{ type: string, event?: string, command?: string, success?: boolean }} message
 */
function violation(message) {
  const name = String(message.event ?? message.command).replace(/^./, (first) => first.toUpperCase());
  let definition = message.type === 'event' ? `${name}Event` : `${name}Response`;
  if (message.type === 'response' && !message.success) definition = 'ErrorResponse';
  else if (name.startsWith('Stackmark/')) definition = 'Response';
  const validate = schema.getSchema(`dap#/definitions/${definition}`);
  if (!validate) return `there is no ${definition}`;
  return validate(message) ? undefined : `${definition}: ${schema.errorsText(validate.errors)}`;
}

class Client extends DebugClient {
  /** @type {any[]} */
  messages = [];
  stderr = '';

  /**
   * @param {TestContext} t
   * @param {import('node:child_process').SpawnOptionsWithoutStdio} [start]
   */
  constructor(t, start) {
    super(STACKMARK, 'dap', 'stackmark');
    this.defaultTimeout = 120_000;
    this.process = spawn(STACKMARK, ['dap'], { cwd: os.tmpdir(), ...start });
    this.exit = once(this.process, 'close').then(([status]) => status);
    this.process.stderr.on('data', (text) => (this.stderr += text));
    this.process.stdin.on('error', () => {});
    this.#listen();
    this.connect(this.process.stdout, this.process.stdin);
    t.after(async () => {
      this.process.stdin.end();
      await this.exit;
      assert.doesNotMatch(this.stderr, /panicked/);
      assert.deepEqual(this.messages.map(violation).filter(Boolean), []);
      this.messages.forEach((message, index) => assert.equal(message.seq, index + 1));
    });
  }

  #listen() {
    let pending = Buffer.alloc(0);
    this.process.stdout.on('data', (/** @type {Buffer} */ bytes) => {
      pending = Buffer.concat([pending, bytes]);
      for (let header; (header = /^Content-Length: (\d+)\r\n\r\n/.exec(pending.toString('latin1', 0, 40))); ) {
        const end = header[0].length + Number(header[1]);
        if (pending.length < end) break;
        this.messages.push(JSON.parse(pending.toString('utf8', header[0].length, end)));
        pending = pending.subarray(end);
      }
    });
  }

  /**
   * Launches, and leaves the configuration open.
   * @param {{ options?: string[], [name: string]: unknown }} launch
   * @param {object} [units]
   */
  async open(launch, units) {
    await this.initializeRequest({ adapterID: 'stackmark', ...units });
    await this.send('launch', { ...launch, options: [...COMPILER, ...(launch.options ?? [])] });
  }

  /**
   * Sends a request that makes the debugger move, and gives the reason and the frames of the stop.
   * @param {string} command
   * @param {object} [args]
   */
  async move(command, args) {
    const [event] = await Promise.all([this.waitForEvent('stopped'), this.send(command, { threadId: 1, ...args })]);
    const frames = (await this.stackTraceRequest({ threadId: 1 })).body.stackFrames;
    return { ...event.body, frames, at: frames.map((frame) => `${frame.name}:${frame.line}`).join(' < ') };
  }

  /**
   * Sends a request that makes the debugger run to the end, and gives the exit code.
   * @param {string} command
   */
  async finish(command) {
    const ends = [this.waitForEvent('exited'), this.waitForEvent('terminated')];
    await this.send(command, { threadId: 1 });
    return (await Promise.all(ends))[0].body.exitCode;
  }

  /**
   * @param {string} file
   * @param {import('@vscode/debugprotocol').DebugProtocol.SourceBreakpoint[]} breakpoints
   */
  async breakAt(file, ...breakpoints) {
    return (await this.setBreakpointsRequest({ source: { path: file }, breakpoints })).body.breakpoints;
  }

  /**
   * The variables of a frame's scope.
   * @param {{ id: number }} frame
   * @param {string} name
   */
  async scope(frame, name) {
    const scope = (await this.scopesRequest({ frameId: frame.id })).body.scopes.find((it) => it.name === name);
    assert.ok(scope, name);
    return this.children(scope);
  }

  /**
   * @param {{ variablesReference: number }} parent
   * @param {object} [page]
   */
  async children({ variablesReference }, page) {
    return (await this.variablesRequest({ variablesReference, ...page })).body.variables;
  }

  /**
   * An expression's value without its state.
   * @param {string} expression
   * @param {{ id: number }} [frame]
   */
  async value(expression, frame) {
    return (await this.evaluateRequest({ expression, frameId: frame?.id, context: 'clipboard' })).body.result;
  }

  /** All that was printed. */
  get printed() {
    return this.messages.map((message) => (message.event === 'output' ? message.body.output : '')).join('');
  }
}

/** @param {Variable[]} variables */
const byName = (variables) => Object.fromEntries(variables.map(({ name, value }) => [name, value]));

/**
 * A program beside this file, and the number of the line that ends in `// NAME`.
 * @param {string} name
 */
function program(name) {
  const file = path.join(__dirname, name);
  const lines = fs.readFileSync(file, 'utf8').split(/\r?\n/);
  /** @param {string} label */
  const line = (label) => lines.findIndex((text) => text.endsWith(`// ${label}`)) + 1 || assert.fail(label);
  return { file, line };
}

/** @param {TestContext} t */
function temporaryFolder(t) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'stackmark dap ж-')));
  t.after(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}

module.exports = { COMPILER, Client, STACKMARK, byName, program, temporaryFolder, violation };
