// The ways in which the stand-in can misbehave, by name. A fault changes the reply, or sends something itself.
"use strict";

const { beginCell, Cell, loadShardAccount, storeShardAccount } = require("@ton/core");
const { boc, madeUp } = require("./history.cjs");
const { CALLS, failure, listed, raw } = require("./toncenter.cjs");

/**
 * @typedef {object} Exchange
 * @property {string} call
 * @property {Record<string, string>} query
 * @property {string | undefined} key
 * @property {import("./toncenter.cjs").Reply} reply the right one, at first
 * @property {import("./history.cjs").History} history
 * @property {number} count how many requests came before it, since the faults were set
 * @property {string} elsewhere a URL of the verifier's server
 * @property {import("node:http").ServerResponse} response
 * @property {boolean} isTaken whether a fault has taken over the response
 */

/** @typedef {(exchange: Exchange) => void} Fault */

const LATEST = "2000000000";

/** A fault of one call. @type {(name: string, fault: Fault) => Fault} */
const of = (name, fault) => (exchange) => void (exchange.call.endsWith(`/${name}`) && fault(exchange));

/** @type {(send: (response: import("node:http").ServerResponse, exchange: Exchange) => void) => Fault} */
const sending = (send) => (exchange) => {
  exchange.isTaken = true;
  send(exchange.response, exchange);
};

/** @type {(status: number, text: string) => Fault} */
const failing = (status, text) => (exchange) => void (exchange.reply = failure(status, text));

/** @type {Fault} */
const ignoringSeqno = (exchange) => void (exchange.reply = CALLS[exchange.call](exchange.history, { ...exchange.query, seqno: LATEST }));

/** @type {Fault} */
const rateLimit = (exchange) => void (exchange.reply = { status: 429, body: { ok: false, result: "Ratelimit exceed", code: 429 } });

const cutWithLength = sending((response, { reply }) => {
  const text = JSON.stringify(reply.body);
  response.writeHead(200, { "Content-Length": text.length }).write(text.slice(0, text.length >> 1), () => response.destroy());
});
const cutWithoutLength = sending((response, { reply }) => response.end(JSON.stringify(reply.body).slice(0, -5)));
const badGateway = sending((response) => response.writeHead(502, { "Retry-After": 0 }).end("<html>Bad Gateway</html>"));
const SETBACKS = [rateLimit, cutWithLength, badGateway, cutWithoutLength, failing(504, "LITE_SERVER_NETWORK: timeout")];

/** @type {Record<string, Fault>} */
const FAULTS = {
  // What passes.
  flaky: (exchange) => void (exchange.count % 2 === 0 && SETBACKS[(exchange.count / 2) % SETBACKS.length](exchange)),
  "short-pages": of("getTransactions", ({ reply }) => reply.body.result.splice(7)),

  // What does not.
  "rate-limit": rateLimit,
  "bad-key": (exchange) => failing(401, `API key ${exchange.key} does not exist`)(exchange),
  "stops-halfway": (exchange) => void (exchange.count >= 20 && failing(400, "gone away")(exchange)),
  "no-archive": of("getShardAccountCell", failing(542, "LITE_SERVER_NOTREADY: cannot load block: block handle not in db")),
  "latest-state": of("getShardAccountCell", ignoringSeqno),
  "old-server": of("getShardAccountCell", sending((response) => response.writeHead(404).end())),
  silent: sending(() => {}),
  html: sending((response) => response.end("<html>Sign in to this network</html>")),
  redirect: sending((response, { elsewhere }) => response.writeHead(307, { Location: elsewhere }).end()),
  "huge-length": sending((response) => response.writeHead(200, { "Content-Length": 2 ** 40 }).write(" ")),
  "huge-stream": sending((response) => {
    response.write(" ");
    response.end(Buffer.alloc(65 << 20, " "));
  }),

  // What the index may say of a trace.
  "other-network": ({ reply }) => void reply.body.transactions?.splice(0),
  pending: of("traces", ({ reply }) => (reply.body.traces[0].trace_info.trace_state = "pending")),
  "pending-message": of("pendingTraces", ({ reply }) => reply.body.traces.push({ is_incomplete: true })),
  "trace-too-large": of("traces", ({ reply }) => Object.assign(reply.body.traces[0], { is_incomplete: true, warning: "trace is too large", transactions: undefined })),
  "short-trace": of("traces", ({ reply }) => delete reply.body.traces[0].transactions[reply.body.traces[0].transactions_order.pop()]),
  "padded-trace": of("traces", ({ reply, history }) => (reply.body.traces[0].transactions.other = listed(history.transactions[0]))),

  // Lies.
  "wrong-state": of("getShardAccountCell", ({ reply }) => {
    const state = loadShardAccount(Cell.fromBase64(reply.body.result.bytes).beginParse());
    if (state.account) state.account.storage.balance.coins += 1n;
    reply.body.result.bytes = boc(beginCell().store(storeShardAccount(state)).endCell());
  }),
  "wrong-index": of("transactions", ({ reply, history }) => (reply.body.transactions = [listed(history.transactions[0])])),
  "wrong-transaction": of("getTransactions", ({ reply, history }) => (reply.body.result = [raw(history.transactions[0])])),
  "wrong-config": of("getConfigAll", ignoringSeqno),
  "wrong-seed": of("blocks", ({ reply }) => (reply.body.blocks[0].rand_seed = madeUp("another seed").toString("base64"))),
  "wrong-blocks": of("getBlockHeader", ({ reply }) => (reply.body.result.id.root_hash = madeUp("another block").toString("base64"))),
  "wrong-library": of("getLibraries", ({ reply }) => (reply.body.result.result[0].data = boc(Cell.EMPTY))),
  "no-library": of("getLibraries", ({ reply }) => (reply.body.result.result = [])),

  "verifier-down": of("source", failing(403, "not today")),
};

module.exports = { FAULTS };
