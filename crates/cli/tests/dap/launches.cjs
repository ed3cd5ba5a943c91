// The keys of a launch configuration, the spellings of `options`, and what the VS Code extension declares of them.
'use strict';

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { COMPILER, Client, STACKMARK, temporaryFolder } = require('./client.cjs');

const SOURCES = {
  'a/one.tolk': 'const ONE = 1\n',
  'b/two.tolk': 'const TWO = 2\n',
  'main.tolk': `import "@a/one"
import "@b/two"
fun main(a: int) { return (a, ONE + TWO, blockchain.now(), contract.getData().beginParse().loadUint(8)); }
@method_id(77777)
fun other(a: int) { return (-a, contract.getAddress().getWorkchain()); }
`,
};
// A cell of one byte, 5.
const STATE = Buffer.from('b5ee9c7201010101000300000205', 'hex');

test('every spelling of the settings gives the same run', async (t) => {
  const cwd = temporaryFolder(t);
  for (const [name, content] of Object.entries({ ...SOURCES, 'state.boc': STATE })) {
    fs.mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
    fs.writeFileSync(path.join(cwd, name), content);
  }
  const mappings = ['--path-mapping', '@a=a', '--path-mapping=@b=b'];
  const words = [...mappings, '--now', '77', '--storage', '@state.boc'];
  const keys = { pathMapping: ['@a=a', '@b=b'], now: 77, storage: '@state.boc' };
  const editors = { type: 'stackmark', request: 'launch', name: 'Run', preLaunchTask: 'build', __sessionId: '1' };
  const masterchain = `-1:${'0'.repeat(64)}`;
  /** @type {[{ options?: string[], [key: string]: unknown }, string][]} */
  const launches = [
    [{ options: words }, '9, 3, 77, 5'],
    [{ options: [...mappings, '--now=77', '--storage=x{05}'] }, '9, 3, 77, 5'],
    [{ options: [...words, '--', '-4'] }, '-4, 3, 77, 5'],
    [{ options: [...words, '--call', '77777', '--address', masterchain], call: 'main' }, '-9, -1'],
    [{ ...keys, ...editors, balance: null }, '9, 3, 77, 5'],
    [{ ...keys, options: ['--now', '78'] }, '9, 3, 78, 5'],
  ];
  for (const [launch, result] of launches) {
    const client = new Client(t);
    await client.open({ cwd, program: 'main.tolk', args: [9], ...launch });
    assert.equal(await client.finish('configurationDone'), 0);
    assert.equal(/^result: (.*)/m.exec(client.printed)?.[1], result, JSON.stringify(launch));
  }
});

test('a setting that is unknown or has a bad value is named', async (t) => {
  const client = new Client(t);
  /** @type {[object, RegExp][]} */
  const launches = [
    [{ storag: 'x{05}' }, /there is no launch key `storag`/],
    [{ stopOnEntri: true }, /there is no launch key `stopOnEntri`/],
    [{ stopOnEntry: 'yes' }, /stopOnEntry: invalid type/],
    [{ gasLimit: 'much' }, /`gas-limit`: `much` is not valid/],
    [{ value: 2 ** 60 }, /in `value`: write \d+ as a string/],
    [{ options: ['--gas-limt=1'] }, /there is no option --gas-limt/],
    [{ options: ['-x'] }, /there is no option -x/],
    [{ options: ['--now', ...COMPILER] }, /`now`: it needs a value/],
    [{ options: ['--now', '1', '2'] }, /`2` is neither an option nor the value of one/],
  ];
  for (const [launch, cause] of launches) {
    await assert.rejects(client.send('launch', { program: 'a.tolk', ...launch }), cause);
  }
});

test("the extension declares the adapter's keys, with the adapter's defaults", async (t) => {
  const [{ configurationAttributes }] = require(String(process.env.MANIFEST)).contributes.debuggers;
  const declared = configurationAttributes.launch.properties;
  const own = JSON.parse(String(process.env.OWN_KEYS));
  // VS Code sets this one itself.
  delete own.noDebug;

  for (const [key, value] of Object.entries(own)) {
    // Without `cwd`, the extension gives the workspace's folder.
    const expected = key === 'cwd' ? '${workspaceFolder}' : value === null || Array.isArray(value) ? undefined : value;
    assert.equal((declared[key] ?? assert.fail(key)).default, expected, key);
  }

  const help = execFileSync(STACKMARK, ['run', '--help'], { encoding: 'utf8' });
  const options = [...help.matchAll(/^ +--([\w-]+)/gm)].map(([, name]) => name).filter((name) => name !== 'json');
  assert.ok(options.includes('gas-limit'));
  for (const option of options) assert.ok(option.replace(/-(.)/g, (_, it) => it.toUpperCase()) in declared, option);

  const client = new Client(t);
  for (const key of Object.keys(declared).filter((key) => !(key in own))) {
    assert.equal(declared[key].default, undefined, key);
    // A build without C# has none of its options.
    if (declared[key].description.startsWith('C#') && !options.includes('stdin')) continue;
    const launch = client.send('launch', { program: 'absent.tolk', [key]: '0' });
    await assert.rejects(launch, (/** @type {Error} */ error) => !error.message.includes('no launch key'), key);
  }
});
