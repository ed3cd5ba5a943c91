// What the client is told of a value beside its text.
'use strict';

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { COMPILER, Client, STACKMARK, byName, program, temporaryFolder } = require('./client.cjs');

/** @typedef {import('@vscode/debugprotocol').DebugProtocol.Variable} Variable */

const { file, line } = program('values.tolk');

test('values', async (t) => {
  const client = new Client(t);
  await client.open({ program: file, args: [255] });
  await client.breakAt(file, { line: line('shape') });
  const [frame] = (await client.move('configurationDone')).frames;
  const locals = await client.scope(frame, 'Locals');
  const shape = locals.find(({ name }) => name === 'shape') ?? assert.fail();
  const fields = await client.children(shape);

  await t.test('fields are named, and items and entries are indexed', async () => {
    const counts = fields.slice(0, 3).map((it) => [it.name, it.type, it.namedVariables, it.indexedVariables]);
    assert.deepEqual(counts, [
      ['corner', 'Point', 2, undefined],
      ['sides', '(int, int)', undefined, 2],
      ['marks', 'map<int8, int16>', undefined, 1],
    ]);
    const [corner, sides] = fields;
    assert.deepEqual(byName(await client.children(corner, { filter: 'named' })), { x: '255', y: '-255' });
    assert.deepEqual(byName(await client.children(sides, { filter: 'indexed', start: 1, count: 1 })), { 1: '4' });
    assert.deepEqual(await client.children(corner, { filter: 'indexed' }), []);
    assert.deepEqual(await client.children(sides, { filter: 'named' }), []);
  });

  await t.test('the expression of each value gives that value', async () => {
    /** @type {Variable[]} */
    const all = [...locals];
    for (const variable of all) {
      const { body } = await client.evaluateRequest({ expression: String(variable.evaluateName), frameId: frame.id });
      assert.deepEqual([body.result, body.type], [variable.value, variable.type], variable.evaluateName);
      if (variable.variablesReference) all.push(...(await client.children(variable)));
    }
    const expressions = all.map(({ evaluateName }) => evaluateName);
    for (const one of ['shape.corner.y', 'shape.sides[1]', 'shape.marks[-3]']) {
      assert.ok(expressions.includes(one), one);
    }
  });

  await t.test('a global that a local hides has no expression', async () => {
    const globals = await client.scope(frame, 'Globals');
    const expressions = Object.fromEntries(globals.map((it) => [it.name, it.evaluateName]));
    assert.deepEqual(expressions, { total: undefined, turns: 'turns' });
  });

  await t.test('integers come in hex on request', async () => {
    const format = { hex: true };
    const { corner, marks } = byName(await client.children(shape, { format }));
    assert.deepEqual([corner, marks], ['Point { x: 0xff, y: -0xff }', '{-3: 0xff}']);
    assert.equal((await client.evaluateRequest({ expression: 'total + 1', format })).body.result, '0x100');
  });
});

test('a variable that the machine cannot read is an error, and the session goes on', async (t) => {
  const cwd = temporaryFolder(t);
  execFileSync(STACKMARK, ['build', file, '--out', cwd, ...COMPILER]);
  const mapFile = path.join(cwd, 'values.map.json');
  const map = JSON.parse(fs.readFileSync(mapFile, 'utf8'));
  map.variables.find((/** @type {{ name: string }} */ it) => it.name === 'turns').home = { register: 'rax' };
  fs.writeFileSync(mapFile, JSON.stringify(map));

  const client = new Client(t);
  await client.open({ cwd, program: 'values.boc', args: [255], stopOnEntry: true });
  const [frame] = (await client.move('configurationDone')).frames;
  await assert.rejects(client.scope(frame, 'Globals'), /rax/);
  await assert.rejects(client.value('turns'), /cannot read `turns`/);
  assert.equal(await client.value('total'), '255');
});
