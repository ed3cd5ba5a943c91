// A C# session under Microsoft's test client.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { Client, byName, program } = require('../dap/client.cjs');

const { file, line } = program('../csharp_debugging/Stated.cs');

/**
 * @param {import('node:test').TestContext} t
 * @param {string[]} args
 * @param {object} [settings]
 */
async function launch(t, args, settings) {
  const client = new Client(t);
  await client.initializeRequest({ adapterID: 'stackmark' });
  await client.send('launch', { program: file, args, cwd: path.dirname(file), ...settings });
  return client;
}

test('stops, shows values and goes back', async (t) => {
  const client = await launch(t, []);
  const [placed] = await client.breakAt(file, { line: line('loop'), condition: 'i == 5' });
  assert.ok(placed.verified);

  const stop = await client.move('configurationDone');
  assert.equal(stop.at.replace(' (inlined)', ''), `Cases.Loops:${line('loop')} < Cases.Main:${line('last') + 1}`);
  assert.equal(stop.frames[0].source?.path, file);
  const locals = byName(await client.scope(stop.frames[0], 'Locals'));
  assert.deepEqual([locals.i, locals.sum, locals.twice], ['5', '20', '10']);
  const kept = (await client.scope(stop.frames[0], 'Globals')).find(({ name }) => name === 'Cases.kept');
  assert.ok(kept);
  assert.equal(byName(await client.children(kept)).Value, '29');
  assert.equal(client.printed, 'done\n');

  assert.equal((await client.move('stepBack')).frames[0].line, line('loop') - 1);
  assert.equal((await client.move('reverseContinue')).reason, 'entry');
  assert.equal((await client.move('continue')).reason, 'breakpoint');
  assert.equal(await client.finish('continue'), 0);
  assert.equal(client.printed, 'done\nMain ended with exit code 0\n');
});

test('stops where an exception is thrown that nothing catches', async (t) => {
  const client = await launch(t, ['library']);
  const stop = await client.move('configurationDone');
  assert.deepEqual([stop.reason, stop.frames[0].line], ['exception', line('indexes')]);
  const { body } = await client.exceptionInfoRequest({ threadId: 1 });
  assert.deepEqual([body.exceptionId, body.breakMode], ['ArgumentOutOfRangeException', 'unhandled']);
  assert.equal(byName(await client.scope(stop.frames[0], 'Exception'))._paramName, '"index"');
  assert.equal(await client.finish('continue'), 134);
});

test('pauses an endless loop, and steps in it', async (t) => {
  const client = await launch(t, ['spin']);
  await client.breakAt(file, { line: line('spins') });
  await client.move('configurationDone');
  await client.breakAt(file);
  await client.continueRequest({ threadId: 1 });
  const stop = await client.move('pause');
  assert.deepEqual([stop.reason, stop.frames[0].line], ['pause', line('spins')]);
  const before = BigInt(await client.value('spins', stop.frames[0]));
  await client.move('next');
  const after = await client.move('next');
  assert.ok(BigInt(await client.value('spins', after.frames[0])) > before);
});

test('pauses a step that a failed restart has cut short', async (t) => {
  const client = await launch(t, ['spin']);
  await client.breakAt(file, { line: line('spins') });
  await client.move('configurationDone');
  await client.breakAt(file);
  await client.stepOutRequest({ threadId: 1 });
  const stopped = client.waitForEvent('stopped');
  await assert.rejects(client.send('restart', { arguments: { program: 'Absent.cs' } }), /Absent\.cs/);
  assert.equal((await stopped).body.reason, 'pause');
});

test('takes its optimization level and its input from `options`, or from keys', async (t) => {
  const [firstLine] = fs.readFileSync(file, 'utf8').split(/\r?\n/);
  /** @param {object} settings */
  const addressOfEcho = async (settings) => {
    const client = await launch(t, ['echo'], settings);
    await client.breakAt(file, { line: line('echoed') });
    const { frames } = await client.move('configurationDone');
    assert.equal(client.printed, `${firstLine}\n`);
    return frames[0].instructionPointerReference;
  };
  const plain = await addressOfEcho({ options: ['-O0', '--stdin', 'Stated.cs'] });
  assert.equal(await addressOfEcho({ optimization: 0, stdin: 'Stated.cs' }), plain);
  assert.notEqual(await addressOfEcho({ stdin: 'Stated.cs' }), plain);
});
