// Sessions on a recording: a chain of three messages, and then one more.
'use strict';

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { COMPILER, Client, STACKMARK, byName, program, temporaryFolder } = require('./client.cjs');

const { file, line } = program('relay.tolk');

test('a recording', async (t) => {
  const cwd = temporaryFolder(t);
  execFileSync(STACKMARK, ['build', file, '--out', cwd, ...COMPILER]);
  const suite = [process.execPath, path.join(__dirname, 'relay.cjs'), 'relay.boc'];
  execFileSync(STACKMARK, ['record', '--out', 'relay.rec', '--', ...suite], { cwd });
  const launch = { cwd, recording: 'relay.rec', program: file };
  /** @param {Client} client */
  const number = async (client) => (await client.threadsRequest()).body.threads[0].name.split(' ')[0];

  await t.test('a breakpoint is hit in every execution, both ways', async (t) => {
    const client = new Client(t);
    await client.open(launch);
    await client.breakAt(file, { line: line('more') });
    const seen = [];
    for (const command of ['configurationDone', 'continue', 'continue', 'continue', 'reverseContinue']) {
      assert.equal((await client.move(command)).frames[0].source.path, file);
      seen.push([await number(client), await client.value('hop.left'), await client.value('$storage.hops')].join());
    }
    assert.deepEqual(seen, ['#1,2,1', '#2,1,2', '#3,0,3', '#4,0,4', '#3,0,3']);
  });

  await t.test('code without source is stepped through its listing, with the stack', async (t) => {
    const bare = temporaryFolder(t);
    fs.copyFileSync(path.join(cwd, 'relay.boc'), path.join(bare, 'relay.boc'));
    execFileSync(STACKMARK, ['record', '--out', 'bare.rec', '--', ...suite], { cwd: bare });
    const client = new Client(t);
    await client.open({ cwd: bare, recording: 'bare.rec', stopOnEntry: true });
    const [start] = (await client.move('configurationDone')).frames;
    const lines = (await client.sourceRequest({ sourceReference: start.source.sourceReference })).body.content.split('\n');
    assert.match(lines[start.line - 1], /:0 +SETCP0$/);
    await client.move('next');
    const [jump] = (await client.move('next')).frames;
    assert.match(lines[jump.line - 1], /DICTIGETJMPZ$/);
    assert.equal(byName(await client.scope(jump, 'VM stack')).s0, '19');

    const line = lines.findIndex((text) => text.endsWith('SENDRAWMSG')) + 1;
    await client.setBreakpointsRequest({ source: start.source, breakpoints: [{ line }] });
    assert.equal((await client.move('continue')).at, `recv_internal:${line}`);
    await client.move('continue');
    assert.equal(await number(client), '#2');
    assert.equal((await client.move('stepBack')).at, `recv_internal:${line - 1}`);
  });

  await t.test('further recordings follow the first, and `options` can select an execution', async (t) => {
    fs.copyFileSync(path.join(cwd, 'relay.rec'), path.join(cwd, 'shard.rec'));
    const client = new Client(t);
    const options = ['--with', file, '--execution=6'];
    await client.open({ cwd, recording: 'relay.rec', shard: ['shard.rec'], options });
    const { executions } = (await client.send('stackmark/executions')).body;
    assert.deepEqual(executions.map((/** @type {any} */ it) => it.number), [6, 7]);
  });

  await t.test('the origin of a field is in an execution that was not selected', async (t) => {
    const client = new Client(t);
    await client.open({ ...launch, execution: 4 });
    await client.breakAt(file, { line: line('receive') });
    await client.move('configurationDone');
    await assert.rejects(client.send('stackmark/origin', { expression: '$message.body.left' }), /came with the message/);
    const writer = await client.move('stackmark/origin', { expression: '$storage.hops' });
    assert.deepEqual([await number(client), writer.frames[0].line], ['#3', line('save') - 1]);
    const sender = await client.move('stackmark/origin', { expression: 'hop.left', frameId: writer.frames[0].id });
    assert.deepEqual([await number(client), sender.frames[0].line], ['#2', line('send') - 1]);
  });

  await t.test('a message is followed, and traced back to its sender', async (t) => {
    const client = new Client(t);
    await client.open({ ...launch, execution: 2, stopOnEntry: true });
    await client.move('configurationDone');
    assert.match((await client.move('stackmark/followMessage')).description, /^#3 /);
    assert.deepEqual([await number(client), await client.value('$message.body.left')], ['#3', '0']);
    await assert.rejects(client.send('stackmark/followMessage'), /no message/);
    await client.move('stackmark/returnToSender');
    const sender = await client.move('stackmark/returnToSender');
    assert.deepEqual([await number(client), sender.frames.at(-1).line], ['#1', line('send')]);

    const { executions } = (await client.send('stackmark/executions')).body;
    assert.deepEqual(executions.map((/** @type {any} */ it) => it.cause), [undefined, 1, 2, undefined]);
    await client.move('stackmark/openExecution', { execution: 4 });
    assert.equal(await number(client), '#4');
    await assert.rejects(client.send('stackmark/openExecution', { execution: 9 }), /no execution 9/);
  });
});

test('`failed` keeps the executions of the red tests', async (t) => {
  const client = new Client(t);
  await client.open({ recording: path.join(__dirname, '../formats/relay-2.rec'), failed: true });
  const { executions } = (await client.send('stackmark/executions')).body;
  assert.deepEqual(executions.map((/** @type {any} */ it) => it.number), [3, 4, 5]);
});
