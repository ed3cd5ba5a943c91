// Stands in for toncenter and for the source verifier, on two ports of the loopback interface.
//
//   node main.cjs sandbox|mainnet [SHARED]
//
// It takes orders on standard input and answers each on standard output, as lines of JSON, and ends with its input.
// Each test opens a node of its own, whose name starts the paths of its URLs.
"use strict";

const { randomUUID } = require("node:crypto");
const { once } = require("node:events");
const http = require("node:http");
const readline = require("node:readline");
const v8 = require("node:v8");
const { FAULTS } = require("./faults.cjs");
const { hashOf, normalizedHash } = require("./history.cjs");
const { Schemas } = require("./schemas.cjs");
const { CALLS, failure } = require("./toncenter.cjs");

/** @typedef {import("./history.cjs").History} History */

/**
 * @typedef {object} Node
 * @property {string} verifier its URL
 * @property {import("./faults.cjs").Fault[]} faults
 * @property {number} count of requests, since the faults were set
 * @property {Record<string, object>} bundles by the hash of their code
 * @property {object[]} requests
 * @property {string[]} breaches of the schemas
 */

/** @type {Map<string, Node>} */
const nodes = new Map();

/**
 * Starts a server, and gives its URL.
 * @param {string} service
 * @param {History} history
 * @param {(node: Node, call: string, query: Record<string, string>) => import("./toncenter.cjs").Reply} answer
 */
async function serve(service, history, answer) {
  const server = http.createServer((request, response) => {
    const url = new URL(request.url ?? "", "http://127.0.0.1");
    const [, name, ...rest] = url.pathname.split("/");
    const [node, call, query] = [nodes.get(name), `/${rest.join("/")}`, Object.fromEntries(url.searchParams)];
    if (node === undefined) return void response.writeHead(404).end();
    const key = request.headers["x-api-key"]?.toString();
    node.requests.push({ service, call, query, key });

    const reply = answer(node, call, query);
    const exchange = { call, query, key, reply, history, count: node.count++, elsewhere: node.verifier + call, response, isTaken: false };
    for (const fault of node.faults) fault(exchange);
    if (exchange.isTaken) return;
    response.writeHead(exchange.reply.status, { "Content-Type": "application/json", "Retry-After": 0 });
    response.end(JSON.stringify(exchange.reply.body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
}

/** @param {History} history */
function describe({ traces, transactions, facts }) {
  /** @param {import("./history.cjs").Transaction} transaction */
  const messagesOf = ({ received, sent }) => ({ received: received && hashOf(received), normalized: normalizedHash(received), sent: sent.map(hashOf) });
  return {
    ...facts,
    traces: Object.fromEntries(Object.entries(traces).map(([name, trace]) => [name, trace.map((it) => it.hash)])),
    messages: Object.fromEntries(transactions.map((it) => [it.hash, messagesOf(it)])),
  };
}

async function main() {
  // The compilers and the emulator run too briefly to gain from V8's optimizing compiler.
  v8.setFlagsFromString("--wasm-tiering-budget=500000000");
  const [which, shared] = process.argv.slice(2);
  /** @type {History} */
  const history = await require(`./${which}.cjs`).load(shared);
  const schemas = shared ? new Schemas(shared) : undefined;

  const toncenter = await serve("toncenter", history, (node, call, query) => {
    const reply = CALLS[call]?.(history, query) ?? failure(404, "no such call");
    node.breaches.push(...(schemas?.breaches(call, query, reply) ?? []));
    return reply;
  });
  const verifier = await serve("verifier", history, ({ bundles }, call, { code_hash }) => {
    if (call !== "/api/v1/verification/source") return failure(404, "no such call");
    return { status: 200, body: { code_hash, verified: code_hash in bundles, bundle: bundles[code_hash] ?? null } };
  });

  /** @type {Record<string, (order: any, node: Node) => object | void>} */
  const orders = {
    describe: () => describe(history),
    open() {
      const name = randomUUID();
      nodes.set(name, { verifier: `${verifier}/${name}`, faults: [], count: 0, bundles: {}, requests: [], breaches: [] });
      return { name, endpoint: `${toncenter}/${name}`, verifier: `${verifier}/${name}` };
    },
    misbehave: ({ faults }, node) => void Object.assign(node, { count: 0, faults: faults.map((/** @type {string} */ name) => FAULTS[name]) }),
    offer: ({ hash, bundle }, node) => void (node.bundles[hash] = bundle),
    tell: (_, node) => ({ requests: node.requests.splice(0), breaches: node.breaches.splice(0) }),
  };
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const order = JSON.parse(line);
    console.log(JSON.stringify(orders[order.do](order, /** @type {Node} */ (nodes.get(order.name))) ?? {}));
  }
  process.exit(0);
}

main();
