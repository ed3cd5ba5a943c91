// The VS Code extension: that it packages, and what its packaged code does when a stand-in for the editor drives it.
'use strict';

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { text } = require('node:stream/consumers');
const { test } = require('node:test');
const { promisify } = require('node:util');
const vm = require('node:vm');
const { Client, STACKMARK, program, temporaryFolder } = require('./client.cjs');

const [EXTENSION, PACKAGER] = [String(process.env.EXTENSION), String(process.env.PACKAGER)];
const manifest = require(path.join(EXTENSION, 'package.json'));
const { file, line } = program('orders.tolk');

/**
 * The files of an archive.
 * @param {string} archive
 * @returns {Promise<Record<string, string>>}
 */
async function unzip(archive) {
  const zip = await promisify(require(path.join(PACKAGER, 'yauzl')).open)(archive, { autoClose: false });
  /** @type {{ fileName: string }[]} */
  const entries = [];
  await new Promise((resolve) => zip.on('entry', (/** @type {any} */ entry) => entries.push(entry)).on('end', resolve));
  const open = promisify(zip.openReadStream.bind(zip));
  return Object.fromEntries(await Promise.all(entries.map(async (it) => [it.fileName, await text(await open(it))])));
}

test('the extension', async (t) => {
  const vsix = path.join(temporaryFolder(t), 'stackmark.vsix');
  const vsce = [path.join(PACKAGER, '@vscode/vsce/vsce'), ...manifest.scripts.package.split(' ').slice(1)];
  execFileSync(process.execPath, [...vsce, '--out', vsix], { cwd: EXTENSION });
  const files = await unzip(vsix);
  const own = Object.keys(files).filter((name) => name.startsWith('extension/'));
  assert.deepEqual(own.sort(), ['extension/extension.cjs', 'extension/package.json', 'extension/readme.md']);
  assert.equal(execFileSync(STACKMARK, ['--version'], { encoding: 'utf8' }).trim(), `stackmark ${manifest.version}`);

  const client = new Client(t);
  /** @type {Record<string, any>} */
  const registered = {};
  /** @type {(name: string) => (type: string, value: unknown) => void} */
  const register = (name) => (type, value) => (registered[`${name} ${type}`] = value);
  let setting = STACKMARK;
  const vscode = {
    commands: { registerCommand: register('command') },
    debug: {
      registerDebugAdapterDescriptorFactory: register('adapter'),
      registerDebugConfigurationProvider: register('configurations'),
      activeDebugSession: {
        type: 'stackmark',
        /** @type {(command: string, args: unknown) => Promise<unknown>} */
        customRequest: async (command, args) => (await client.send(command, args)).body,
      },
    },
    window: { showQuickPick: async (/** @type {unknown[]} */ items) => items.at(-1), showInputBox: async () => 'typed' },
    workspace: { getConfiguration: () => ({ get: () => setting }) },
    DebugAdapterExecutable: Array,
  };
  const module = { exports: { activate: (/** @type {object} */ context) => assert.fail(String(context)) } };
  const load = vm.compileFunction(files['extension/extension.cjs'], ['require', 'module']);
  load((/** @type {string} */ name) => (name === 'vscode' ? vscode : require(name)), module);
  module.exports.activate({ subscriptions: [] });

  await t.test('starts the adapter, or says how to find it', async () => {
    const start = () => registered['adapter stackmark'].createDebugAdapterDescriptor({});
    assert.deepEqual(await start(), [STACKMARK, ['dap']]);
    setting = 'no-such-stackmark';
    await assert.rejects(start(), /no-such-stackmark.*stackmark\.path/);
  });

  await t.test("prefers the project's npm package to PATH, and the setting to both", async () => {
    const project = fs.realpathSync(temporaryFolder(t));
    const installed = path.join(project, `node_modules/@stackmark/${process.platform}-${process.arch}/bin/stackmark`);
    fs.cpSync(path.join(EXTENSION, '../../packaging/npm'), path.join(project, 'node_modules/stackmark'), { recursive: true });
    fs.mkdirSync(path.dirname(installed), { recursive: true });
    fs.writeFileSync(installed, '#!/bin/sh\n', { mode: 0o755 });
    const session = { workspaceFolder: { uri: { fsPath: project } } };
    const start = () => registered['adapter stackmark'].createDebugAdapterDescriptor(session);
    setting = '';
    assert.deepEqual(await start(), [installed, ['dap']]);
    setting = STACKMARK;
    assert.deepEqual(await start(), [STACKMARK, ['dap']]);
  });

  await t.test('debugs the open file if there is no configuration', () => {
    const { resolveDebugConfiguration: resolve } = registered['configurations stackmark'];
    const folder = { uri: { fsPath: 'project' } };
    assert.deepEqual([resolve(folder, {}).program, resolve(folder, {}).cwd], ['${file}', 'project']);
    assert.deepEqual(resolve(folder, { type: 'stackmark', cwd: 'own' }), { type: 'stackmark', cwd: 'own' });
  });

  await t.test('has a command that the adapter knows for each that it declares', async () => {
    await client.open({ program: file, args: [100, 3] });
    await client.breakAt(file, { line: line('count') });
    await client.move('configurationDone');
    for (const { command } of manifest.contributes.commands) {
      const running = registered[`command ${command}`]();
      const refusal = /Message|Sender/.test(command) ? /to step through/ : /origin/.test(command) && /no variable `typed`/;
      await (refusal ? assert.rejects(running, refusal) : running);
    }
    const stops = client.messages.filter((message) => message.event === 'stopped');
    assert.deepEqual(stops.map((stop) => stop.body.reason), ['breakpoint', 'step', 'step', 'entry']);
  });
});
