// Whole sessions on one call of a program.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { COMPILER, Client, byName, program, violation } = require('./client.cjs');

const { file, line } = program('orders.tolk');
const MAIN = { program: file, args: [100, '3'] };
const SPIN = { program: file, options: ['--gas-limit', '1000000000000'] };

test('the schema refuses what is missing, mistyped or misspelt', () => {
  /** @param {object} body */
  const stopped = (body) => violation({ type: 'event', event: 'stopped', ...{ seq: 1, body } });
  assert.equal(stopped({ reason: 'step' }), undefined);
  for (const body of [{}, { reason: 'step', threadId: '1' }, { reason: 'step', threadID: 1 }]) assert.ok(stopped(body));
});

test("the client's own scenario hits a breakpoint, and the run ends with its result", async (t) => {
  const client = new Client(t);
  await client.hitBreakpoint({ ...MAIN, options: COMPILER }, { path: file, line: line('print') });
  assert.equal(await client.finish('continue'), 0);
  assert.equal(client.printed, '760\nmain ended with exit code 0\nresult: 760\n');
  await client.disconnectRequest();
  assert.equal(await client.exit, 0);
});

test('a precision that is coarser than expressions is said at each launch', async (t) => {
  const client = new Client(t);
  const auction = program('../../../../examples/func/auction.fc').file;
  await client.open({ program: auction, call: 'simulate_bids', args: [100, 200], stopOnEntry: true });
  await client.move('configurationDone');
  const said = 'precision: line (func 0.4.6), so a place is a whole statement\n';
  assert.equal(client.printed, said);
  await client.move('restart');
  assert.equal(client.printed, said + said);
});

test('steps go in, over and out, and each way back', async (t) => {
  const client = new Client(t);
  await client.open({ ...MAIN, stopOnEntry: true });
  assert.equal((await client.move('configurationDone')).reason, 'entry');
  await client.breakAt(file, { line: line('net') });
  await client.move('continue');
  await client.breakAt(file);

  const inCost = `cost (inlined):${line('cost')} < main:${line('net')}`;
  /** @type {(command: string, at: string) => Promise<any>} */
  const until = async (command, at) => {
    for (let steps = 0; steps < 3; steps++) {
      const stop = await client.move(command);
      if (stop.at === at) return stop;
    }
    assert.fail(`${command} does not reach ${at}`);
  };
  const { frames } = await until('stepIn', inCost);
  assert.match(byName(await client.scope(frames[0], 'Locals')).order, /^Order \{ price: 100, count: 1 \}/);
  assert.equal(await client.value('total + rounds', frames[1]), '103');
  assert.equal((await client.move('stackmark/stepBackOut')).at, `main:${line('net')}`);
  assert.equal((await client.move('next')).at, `main:${line('add')}`);
  assert.equal((await client.move('next')).at, `main:${line('count')}`);
  await until('stackmark/stepBackIn', `taxed:${line('taxed')} < main:${line('add')}`);
  assert.equal((await client.move('stepOut')).frames.length, 1);
  await until('stepBack', `main:${line('net')}`);
  assert.equal((await client.move('reverseContinue')).reason, 'entry');
});

for (const [granularity, stepBy] of [['line'], ['statement', 'expression'], ['instruction']]) {
  test(`going back by ${stepBy ?? granularity} shows every frame and value again`, async (t) => {
    const client = new Client(t);
    await client.open({ ...MAIN, stopOnEntry: true, stepBy });
    await client.move('configurationDone');
    /** @param {string} command */
    const step = async (command) => {
      const { frames } = await client.move(command, { granularity });
      const seen = [];
      for (const frame of frames) {
        const scopes = ['Locals', 'Globals', 'VM stack'].map((name) => client.scope(frame, name).then(byName));
        seen.push({ ...frame, id: 0, scopes: await Promise.all(scopes) });
      }
      return JSON.stringify(seen);
    };
    const forwards = [];
    while (forwards.length < 25) forwards.push(await step('stepIn'));
    assert.ok(new Set(forwards).size > 20);
    for (const expected of forwards.reverse().slice(1)) assert.equal(await step('stackmark/stepBackIn'), expected);
  });
}

test('breakpoints land, count, test, log, and are hit in reverse', async (t) => {
  const client = new Client(t);
  await client.open(MAIN);
  const [slid] = await client.breakAt(file, { line: line('blank') });
  assert.deepEqual([slid.verified, slid.line, slid.column], [true, line('loop'), undefined]);
  const [, second, third] = await client.breakAt(
    file,
    { line: line('order'), logMessage: 'round {count} of {rounds}' },
    { line: line('add'), hitCondition: '2' },
    { line: line('count'), condition: 'total > 700' },
  );
  const hit = await client.move('configurationDone');
  assert.deepEqual([hit.reason, hit.hitBreakpointIds, await client.value('net')], ['breakpoint', [second.id], '200']);
  assert.equal(client.printed, 'round 1 of 3\nround 2 of 3\n');
  assert.deepEqual((await client.move('continue')).hitBreakpointIds, [third.id]);
  assert.equal(await client.value('count'), '3');
  assert.deepEqual((await client.move('reverseContinue')).hitBreakpointIds, [second.id]);

  const functions = await client.setFunctionBreakpointsRequest({ breakpoints: [{ name: 'cost' }, { name: 'nope' }] });
  assert.deepEqual(functions.body.breakpoints.map((it) => it.verified), [true, false]);
  const entered = await client.move('reverseContinue');
  assert.deepEqual([entered.reason, await client.value('order.count')], ['function breakpoint', '2']);
});

test('a data breakpoint in reverse finds where a value came from', async (t) => {
  const client = new Client(t);
  await client.open(MAIN);
  await client.breakAt(file, { line: line('print') });
  const { frames } = await client.move('configurationDone');
  const [{ variablesReference }] = (await client.scopesRequest({ frameId: frames[0].id })).body.scopes;
  const { dataId } = (await client.dataBreakpointInfoRequest({ variablesReference, name: 'total' })).body;
  await client.setDataBreakpointsRequest({ breakpoints: [{ dataId: String(dataId) }] });
  const stop = await client.move('reverseContinue');
  assert.deepEqual(
    [stop.reason, stop.at, stop.description],
    ['data breakpoint', `main:${line('add')}`, '`total` changes from 430 to 760'],
  );
});

test('exceptions stop by their filters', async (t) => {
  const client = new Client(t);
  await client.open({ program: file, call: 'guarded', args: [20] });
  const info = async () => (await client.exceptionInfoRequest({ threadId: 1 })).body;
  const failure = await client.move('configurationDone');
  assert.deepEqual([failure.reason, failure.at], ['exception', `guarded:${line('uncaught')}`]);
  assert.deepEqual(await info(), { exceptionId: '88', description: 'uncaught exception 88', breakMode: 'unhandled' });
  assert.equal(await client.value('amount'), '97');

  await client.setExceptionBreakpointsRequest({ filters: ['caught'] });
  assert.equal((await client.move('reverseContinue')).at, `guarded:${line('caught')}`);
  assert.deepEqual(await info(), { exceptionId: '77', description: 'caught exception 77', breakMode: 'always' });
  assert.equal(await client.finish('continue'), 88);
});

test('a filter takes exit codes as its condition', async (t) => {
  /** @type {[string, string, number[]][]} */
  const cases = [
    ['77', '0x58', [77, 88]],
    ['except 70..79', 'ERROR_TOO_MUCH', [88]],
    ['', 'except ERROR_TOO_MUCH, 5', [77]],
    ['88', 'ERROR_TOO_LITTLE', [88]],
  ];
  for (const [caught, uncaught, codes] of cases) {
    const client = new Client(t);
    await client.open({ program: file, call: 'guarded', args: [20] });
    const filterOptions = [{ filterId: 'caught', condition: caught }, { filterId: 'uncaught', condition: uncaught }];
    const { body } = await client.setExceptionBreakpointsRequest({ filters: [], filterOptions });
    assert.deepEqual(body?.breakpoints?.map((it) => it.verified), [true, uncaught !== 'ERROR_TOO_LITTLE']);
    for (const [index, code] of codes.entries()) {
      const stop = await client.move(index === 0 ? 'configurationDone' : 'continue');
      assert.match(stop.description, new RegExp(`exception ${code}$`));
    }
    assert.equal(await client.finish('continue'), 88);
  }
});

test('a large map comes in pages, and each entry can be evaluated by its name', async (t) => {
  const client = new Client(t);
  await client.open({ program: file, call: 'squares', args: [300] });
  await client.breakAt(file, { line: line('table') });
  const { frames } = await client.move('configurationDone');
  const table = (await client.scope(frames[0], 'Locals')).find((it) => it.name === 'table');
  assert.ok(table);
  assert.deepEqual([table.type, table.indexedVariables], ['map<int32, int64>', 300]);
  assert.deepEqual(await client.children(table, { filter: 'named' }), []);
  const page = await client.children(table, { filter: 'indexed', start: 198, count: 2 });
  assert.deepEqual(page.map((it) => [it.name, it.value]), [['-1', '39601'], ['0', '40000']]);
  assert.equal(await client.value(String(page[0].evaluateName)), '39601');
  assert.deepEqual(await client.children(table, { start: 300, count: 100 }), []);
});

test('a value shows its state', async (t) => {
  const client = new Client(t);
  await client.open(MAIN);
  await client.breakAt(file, { line: line('print') });
  const { frames } = await client.move('configurationDone');
  const locals = byName(await client.scope(frames[0], 'Locals'));
  assert.deepEqual([locals.total, locals.price], ['760', '100 (last-seen)']);
  assert.deepEqual(byName(await client.scope(frames[0], 'Globals')), { calls: '3' });
});

test('a message call shows its storage, message and actions, also once it is over', async (t) => {
  const client = new Client(t);
  const options = ['--storage', 'x{04}', '--body', 'x{0000000702}'];
  await client.open({ program: program('relay.tolk').file, options, stopOnEntry: true, stopAtEnd: true });
  const [entry] = (await client.move('configurationDone')).frames;
  assert.deepEqual(byName(await client.scope(entry, 'Storage')), { hops: '4' });
  assert.equal(byName(await client.scope(entry, 'Incoming message')).body, 'Hop { left: 2 }');
  assert.deepEqual(await client.scope(entry, 'Out-actions'), []);
  assert.equal(await client.value('in.body.bits'), '40');

  const end = await client.move('continue');
  assert.deepEqual([end.reason, end.at], ['end', 'ended with exit code 0:0']);
  assert.deepEqual(byName(await client.scope(end.frames[0], 'Storage')), { hops: '5' });
  assert.equal(await client.value('$actions[0].message.body.left'), '1');
  assert.equal((await client.move('stepBack')).frames[0].name, 'onInternalMessage');
});

test('the disassembly follows instruction steps, and is padded at both ends', async (t) => {
  const client = new Client(t);
  await client.open(MAIN);
  await client.breakAt(file, { line: line('taxed') });
  const here = (await client.move('configurationDone')).frames[0].instructionPointerReference;
  const request = { memoryReference: here, instructionOffset: -500, instructionCount: 1000 };
  const rows = (await client.disassembleRequest(request)).body?.instructions ?? [];
  assert.deepEqual([rows.length, rows[0].presentationHint, rows[999].presentationHint], [1000, 'invalid', 'invalid']);
  rows.forEach((row, index) => assert.equal(BigInt(row.address), BigInt(here) + BigInt(index - 500)));
  assert.match(rows[500].instruction, /GETGLOB/);
  assert.deepEqual([rows[500].line, rows[500].location?.path, rows[500].symbol], [line('taxed'), file, 'taxed']);
  const next = await client.move('stepIn', { granularity: 'instruction' });
  assert.equal(next.frames[0].instructionPointerReference, rows[501].address);
});

test('an endless run takes breakpoints, and pauses, while it runs', async (t) => {
  const client = new Client(t);
  await client.open({ ...SPIN, call: 'spin' });
  await client.configurationDoneRequest();
  await assert.rejects(client.stackTraceRequest({ threadId: 1 }), /notStopped/);
  assert.equal((await client.move('pause')).reason, 'pause');
  await client.continueRequest({ threadId: 1 });
  const stop = client.assertStoppedLocation('breakpoint', { path: file, line: line('turn') });
  await client.breakAt(file, { line: line('turn') });
  await stop;
});

test('an endless step pauses', async (t) => {
  const client = new Client(t);
  await client.open({ ...SPIN, call: 'spinInACall', stopOnEntry: true });
  await client.move('configurationDone');
  await client.stepOutRequest({ threadId: 1 });
  assert.equal((await client.move('pause')).reason, 'pause');
});

test('without debugging nothing stops', async (t) => {
  const client = new Client(t);
  await client.open({ program: file, call: 'guarded', args: [20], noDebug: true, stopOnEntry: true });
  await client.breakAt(file, { line: line('caught') });
  assert.equal(await client.finish('configurationDone'), 88);
});
