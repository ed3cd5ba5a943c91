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

test('a client that ignores source references finds the compiled text at the path', async (t) => {
  const cwd = temporaryFolder(t);
  const own = path.join(cwd, 'orders.tolk');
  fs.writeFileSync(own, text);
  const launch = { cwd, program: 'orders.tolk', args: [100, 3] };
  const client = new Client(t);
  /** @type {(stop: { frames: any[] }) => string} */
  const shown = ({ frames: [frame] }) => fs.readFileSync(frame.source.path, 'utf8').split('\n')[frame.line - 1];
  await client.open(launch);
  await client.breakAt(own, { line: line('total') });
  assert.equal((await client.move('configurationDone')).frames[0].source.path, own);

  fs.writeFileSync(own, '\n\n' + text);
  const edited = await client.move('next');
  const copy = edited.frames[0].source.path;
  assert.match(shown(edited), /var count = 1;/);
  assert.deepEqual([path.basename(copy), fs.statSync(copy).mode & 0o222], ['orders.tolk', 0]);
  await client.breakAt(copy, { line: line('net') });
  assert.match(shown(await client.move('continue')), /\/\/ net/);

  fs.rmSync(copy);
  assert.match(shown(await client.move('next')), /\/\/ add/);
  fs.writeFileSync(own, text);
  assert.deepEqual((await client.move('next')).frames[0].source, { name: 'orders.tolk', path: own });

  // The editor keeps its breakpoint in the copy, while the next session is of another text.
  fs.writeFileSync(own, '\n\n' + text);
  const next = new Client(t);
  await next.open(launch);
  assert.match(String((await next.breakAt(copy, { line: line('net') }))[0].message), /not the text that was compiled/);
  const { sources } = (await next.send('loadedSources')).body;
  const library = sources.find((/** @type {{ name: string }} */ it) => it.name.startsWith('strings'));
  assert.match(fs.readFileSync(library.path, 'utf8'), /fun string\.calculateLength/);
});

test('without a cache, an edited file has no path', async (t) => {
  const cwd = temporaryFolder(t);
  const own = path.join(cwd, 'orders.tolk');
  fs.writeFileSync(own, text);
  fs.mkdirSync(path.join(cwd, 'cache'));
  fs.writeFileSync(path.join(cwd, 'cache', 'sources'), 'not a folder');
  const client = new Client(t, { env: { ...process.env, STACKMARK_CACHE_DIR: path.join(cwd, 'cache') } });
  await client.open({ cwd, program: own, args: [100, 3], stopOnEntry: true });
  fs.writeFileSync(own, '\n' + text);
  const { source } = (await client.move('configurationDone')).frames[0];
  assert.deepEqual([source.path, source.sourceReference], [undefined, 1]);
});

test('a workspace behind a link keeps the link in every path', async (t) => {
  const root = temporaryFolder(t);
  const [real, link] = [path.join(root, 'deep', 'real'), path.join(root, 'link')];
  fs.mkdirSync(path.join(real, 'lib'), { recursive: true });
  fs.symlinkSync(real, link, 'junction');
  fs.writeFileSync(path.join(real, 'main.tolk'), 'import "lib/twice"\nfun main(a: int) {\n  return twice(a) + 1;\n}\n');
  fs.writeFileSync(path.join(real, 'lib/twice.tolk'), '@noinline\nfun twice(a: int) {\n  return a * 2;\n}\n');
  const [twice, main] = ['lib/twice.tolk', 'main.tolk'].map((name) => path.join(link, name));
  const fromShell = { cwd: link, env: { ...process.env, PWD: link } };

  /** @type {Record<string, { launch: object, start?: object, breakIn?: string }>} */
  const ways = {
    'in `cwd`': { launch: { cwd: link, program: 'main.tolk' } },
    'in `cwd` alone': { launch: { cwd: link, program: path.join(real, 'main.tolk') } },
    'in `program` alone': { launch: { program: main }, start: { cwd: link } },
    "in the shell's folder": { launch: { program: 'main.tolk' }, start: fromShell },
    'in a breakpoint of another file': { launch: { cwd: real, program: 'main.tolk' }, breakIn: twice },
  };
  for (const [name, { launch, start, breakIn }] of Object.entries(ways)) {
    await t.test(name, async (t) => {
      const client = new Client(t, start);
      await client.open({ ...launch, args: [4] });
      if (breakIn) await client.breakAt(breakIn, { line: 3 });
      else await client.setFunctionBreakpointsRequest({ breakpoints: [{ name: 'twice' }] });
      const { frames } = await client.move('configurationDone');
      assert.deepEqual(frames.map((/** @type {any} */ frame) => frame.source.path), [twice, main]);
      assert.ok((await client.breakAt(main, { line: 3 }))[0].verified);
    });
  }
});
