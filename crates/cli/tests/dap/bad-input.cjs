// Whatever a client says or does, the adapter answers or exits.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { COMPILER, Client, program, temporaryFolder } = require('./client.cjs');

const { file, line } = program('orders.tolk');
const MAIN = { program: file, args: [100, 3], stopOnEntry: true };

/** @param {string | Buffer} content */
const framed = (content) =>
  Buffer.concat([Buffer.from(`Content-Length: ${Buffer.byteLength(content)}\r\n\r\n`), Buffer.from(content)]);

test('a message that is no request is reported, and the next is answered', async (t) => {
  const client = new Client(t);
  const contents = ['', '{', '[]', 'null', '{"seq":"1"}', '['.repeat(100_000), Buffer.from([0xff, 0xfe])];
  contents.forEach((content) => client.process.stdin.write(framed(content)));
  await client.initializeRequest();
  assert.equal(client.printed.match(/^not a request/gm)?.length, contents.length);
});

test('a stream that cannot be split into messages ends the process with the cause', async (t) => {
  const streams = {
    'found "GET / HTTP/1.1"': 'GET / HTTP/1.1\r\n\r\n',
    'found "{': '{"seq":1,"command":"initialize"}\n',
    'found "Content-Length: -1"': 'Content-Length: -1\r\n\r\n',
    'longer than the limit': 'Content-Length: 99999999999\r\n\r\n',
    'found "xxx': 'x'.repeat(10_000),
  };
  for (const [cause, stream] of Object.entries(streams)) {
    const client = new Client(t);
    client.process.stdin.write(stream);
    assert.equal(await client.exit, 2);
    assert.ok(client.stderr.includes(cause), client.stderr);
  }
});

test('a launch that fails names the cause, and another may follow', async (t) => {
  const client = new Client(t);
  await assert.rejects(client.initializeRequest({ adapterID: 'stackmark', pathFormat: 'uri' }), /`uri`/);
  await assert.rejects(client.nextRequest({ threadId: 1 }), /`launch` must succeed first/);
  /** @type {[object, RegExp][]} */
  const launches = [
    [{}, /give a `program` or a `recording`/],
    [{ program: 'absent.tolk' }, /absent\.tolk/],
    [{ recording: 'absent.rec' }, /absent\.rec/],
    [{ ...MAIN, cwd: 'absent folder' }, /cannot enter absent folder/],
    [{ ...MAIN, call: 'nope' }, /nope/],
    [{ ...MAIN, args: [] }, /takes 2 arguments/],
    [{ ...MAIN, args: [2 ** 60, 1] }, /as a string/],
    [{ ...MAIN, options: ['--nope'] }, /in `options`: .*--nope/],
    [{ ...MAIN, execution: 2 }, /no execution 2/],
  ];
  for (const [launch, cause] of launches) {
    await assert.rejects(client.send('launch', { options: COMPILER, ...launch }), cause);
  }
  await client.open(MAIN);
  await assert.rejects(client.send('launch', MAIN), /already/);
  assert.equal((await client.move('configurationDone')).reason, 'entry');
});

test('an error is also in the body, which is all that Helix shows', async (t) => {
  const client = new Client(t);
  /** @type {[string, object, RegExp][]} */
  const requests = [
    ['next', {}, /must succeed first/],
    ['attach', {}, /`attach` is not supported/],
    ['launch', { program: 'absent.tolk' }, /absent\.tolk/],
    ['scopes', { frameId: 'top' }, /frameId: invalid type/],
  ];
  for (const [command, args, cause] of requests) {
    await assert.rejects(client.send(command, args), cause);
    assert.match(client.messages.at(-1).body.error.format, cause);
  }
});

test('a breakpoint that is refused keeps its place, also after a restart', async (t) => {
  const client = new Client(t);
  await client.open(MAIN, { linesStartAt1: false });
  const places = [{ line: 9999, column: undefined }, { line: line('add'), column: 9 }];
  const refused = await client.breakAt(file, places[0], { ...places[1], condition: '1 +' });
  await client.move('restart');
  const changed = client.messages.filter(({ event }) => event === 'breakpoint').map(({ body }) => body.breakpoint);
  for (const breakpoints of [refused, changed]) {
    assert.ok(breakpoints.every(({ verified }) => !verified));
    assert.deepEqual(breakpoints.map(({ line, column }) => ({ line, column })), places);
  }
});

test('bad expressions and breakpoints are refused one by one', async (t) => {
  const client = new Client(t);
  await client.open(MAIN);
  const { frames } = await client.move('configurationDone');
  const causes = { '': /expected/, 'price +': /column 8/, nope: /`nope`/, 'price / 0': /zero/, 'price.x': /field/ };
  for (const [expression, cause] of Object.entries(causes)) await assert.rejects(client.value(expression), cause);
  await assert.rejects(client.value('('.repeat(100_000)), /too/);

  const notes = path.join(temporaryFolder(t), 'notes.tolk');
  fs.writeFileSync(notes, '// nothing\n');
  const refused = [
    ...(await client.breakAt(notes, { line: 1 })),
    ...(await client.breakAt(file, { line: 9999 }, { line: line('add'), condition: '1 +' })),
    ...(await client.breakAt(file, { line: line('add'), hitCondition: 'x' }, { line: 1, logMessage: '{' })),
    ...(await client.setDataBreakpointsRequest({ breakpoints: [{ dataId: '7' }] })).body.breakpoints,
  ];
  refused.forEach((breakpoint) => assert.ok(!breakpoint.verified && breakpoint.message, JSON.stringify(breakpoint)));
  assert.equal((await client.dataBreakpointInfoRequest({ name: 'nope' })).body.dataId, null);

  await client.move('next');
  await assert.rejects(client.scopesRequest({ frameId: frames[0].id }), /no frame/);
  assert.equal(await client.finish('continue'), 0);
});

test('every request is answered, whatever one of its arguments is', async (t) => {
  const client = new Client(t);
  await client.open({ ...MAIN, stopAtEnd: true });
  const [frame] = (await client.move('configurationDone')).frames;
  const { variablesReference } = (await client.evaluateRequest({ expression: '$stack' })).body;
  const memoryReference = frame.instructionPointerReference;
  const requests = {
    stackTrace: { startFrame: 0, levels: 1 },
    scopes: { frameId: frame.id },
    variables: { variablesReference, filter: 'indexed', start: 0, count: 1, format: { hex: true } },
    evaluate: { expression: 'price', frameId: frame.id, context: 'hover' },
    dataBreakpointInfo: { variablesReference, name: 's0', frameId: frame.id },
    disassemble: { memoryReference, offset: 0, instructionOffset: 0, instructionCount: 1 },
    source: { source: { sourceReference: 1 }, sourceReference: 1 },
    setBreakpoints: { source: { path: file }, breakpoints: [{ line: line('add'), column: 1, condition: 'true' }] },
    setFunctionBreakpoints: { breakpoints: [{ name: 'cost', hitCondition: '1' }] },
    setDataBreakpoints: { breakpoints: [{ dataId: '0' }] },
    setExceptionBreakpoints: { filters: ['caught'] },
    'stackmark/openExecution': { execution: 1 },
    'stackmark/stepBy': { stepBy: 'line' },
    next: { granularity: 'line' },
    nope: { any: 1 },
  };
  const numbers = [-1, 0, 0.5, 2 ** 31 - 1, -(2 ** 31), 2 ** 32 - 1, 2 ** 64 - 2048];
  const odd = [...numbers, null, '', '\0', '-0x1', __dirname, [], {}];
  /** @type {(value: any) => any[]} */
  const variants = (value) => {
    const members = typeof value === 'object' ? Object.keys(value) : [];
    const copy = () => (Array.isArray(value) ? [...value] : { ...value });
    const within = members.flatMap((key) => variants(value[key]).map((it) => Object.assign(copy(), { [key]: it })));
    return [...odd, ...within];
  };
  let sent = 0;
  for (const [command, args] of Object.entries(requests)) {
    for (const variant of variants(args)) {
      const answer = client.send(command, variant).catch((/** @type {Error} */ refusal) => refusal);
      assert.equal(typeof (await Promise.race([answer, client.exit.then(String)])), 'object', client.stderr);
      sent += 1;
    }
  }
  assert.ok(sent > 700, String(sent));
});

/** @type {Record<string, (client: Client) => unknown>} */
const departures = {
  disconnects: (client) => client.disconnectRequest(),
  'closes its end': (client) => client.process.stdin.end(),
  'stops in the middle of a message': (client) => client.process.stdin.end('Content-Length: 50\r\n\r\n{"seq'),
  'stops listening': (client) => {
    client.process.stdout.destroy();
    client.threadsRequest();
  },
};
for (const [name, leave] of Object.entries(departures)) {
  test(`an endless run ends when the client ${name}`, async (t) => {
    const client = new Client(t);
    await client.open({ program: file, call: 'spin', options: ['--gas-limit', '1000000000000'] });
    await client.configurationDoneRequest();
    await leave(client);
    assert.equal(await client.exit, 0);
  });
}
