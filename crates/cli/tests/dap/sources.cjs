// Files, lines and columns as the client has them.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { COMPILER, Client, program, temporaryFolder } = require('./client.cjs');

const { file, line } = program('orders.tolk');
const text = fs.readFileSync(file, 'utf8');

for (const base of [0, 1]) {
  test(`columns are UTF-16 code units from ${base}`, async (t) => {
    const client = new Client(t);
    const units = { linesStartAt1: base === 1, columnsStartAt1: base === 1 };
    await client.open({ program: file, call: 'wide', args: [3] }, units);
    const column = text.split('\n')[line('wide') - 1].indexOf('return b') + base;
    const place = { line: line('wide') - 1 + base, column };
    const [placed] = await client.breakAt(file, place);
    const [frame] = (await client.move('configurationDone')).frames;
    for (const { line, column } of [placed, frame]) assert.deepEqual({ line, column }, place);
    assert.equal(await client.value('b'), '9');
  });
}

test("the standard library's text comes from the map, and takes breakpoints", async (t) => {
  const client = new Client(t);
  await client.open({ program: file, call: 'wide', args: [3] });
  const { sources } = (await client.send('loadedSources')).body;
  const source = sources.find((/** @type {{ name: string }} */ it) => it.name.startsWith('strings'));
  const { content } = (await client.sourceRequest({ source, sourceReference: source.sourceReference })).body;
  const line = content.split('\n').findIndex((text) => text.startsWith('fun string.calculateLength')) + 1;
  await client.setBreakpointsRequest({ source, breakpoints: [{ line }] });
  const { frames } = await client.move('configurationDone');
  assert.deepEqual([frames[0].source, frames[1].source.path], [source, file]);
});

test('an edited file is not passed off as the compiled one, until a restart compiles it', async (t) => {
  const cwd = temporaryFolder(t);
  fs.mkdirSync(path.join(cwd, 'contracts'));
  const copy = path.join(cwd, 'contracts', 'orders.tolk');
  fs.writeFileSync(copy, '\ufeff' + text.replaceAll('\n', '\r\n'));
  const client = new Client(t);
  const launch = { cwd, program: 'contracts/orders.tolk', args: [100, 3], options: COMPILER };
  await client.open({ ...launch, options: [] });

  fs.writeFileSync(copy, '\n' + text);
  const [placed] = await client.breakAt(copy, { line: line('print') + 1 });
  assert.deepEqual([placed.verified, /not the text that was compiled/.test(String(placed.message))], [false, true]);
  await client.setFunctionBreakpointsRequest({ breakpoints: [{ name: 'main' }] });
  const { source } = (await client.move('configurationDone')).frames[0];
  const { content } = (await client.sourceRequest({ sourceReference: source.sourceReference })).body;
  assert.equal(content.replaceAll('\r', ''), text);

  await client.setFunctionBreakpointsRequest({ breakpoints: [] });
  const stop = await client.move('restart', { arguments: { ...launch, args: [10, 1] } });
  assert.deepEqual([stop.frames[0].source.path, stop.hitBreakpointIds], [copy, [placed.id]]);
  assert.equal(await client.value('total'), '21');
  assert.ok(client.messages.findLast((message) => message.event === 'breakpoint').body.breakpoint.verified);

  fs.writeFileSync(copy, 'fun main( {');
  await assert.rejects(client.restartRequest({}), /orders\.tolk:1/);
  assert.equal(await client.value('total'), '21');
});

test('a file outside the project takes breakpoints, and one of the same name elsewhere does not', async (t) => {
  const root = temporaryFolder(t);
  const [main, shared, other] = ['project/main.tolk', 'shared/twice.tolk', 'other/main.tolk'].map((name) => {
    fs.mkdirSync(path.dirname(path.join(root, name)));
    return path.join(root, name);
  });
  fs.writeFileSync(main, 'import "../shared/twice"\nfun main(a: int) {\n  return twice(a);\n}\n');
  fs.writeFileSync(shared, '@noinline\nfun twice(a: int) {\n  return a * 2;\n}\n');
  fs.writeFileSync(other, '\nfun main() {\n  return 1;\n}\n');
  const client = new Client(t);
  await client.open({ program: main, args: [4] });
  assert.equal((await client.breakAt(other, { line: 3 }))[0].verified, false);
  await client.breakAt(shared, { line: 3 });
  const { frames } = await client.move('configurationDone');
  assert.deepEqual(frames.map((/** @type {any} */ frame) => frame.source.path), [shared, main]);
});
