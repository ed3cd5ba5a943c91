// The replies of a toncenter that behaves well. What its schemas leave open is as in its sources, ton-http-api-cpp and
// ton-indexer.
"use strict";

const { NO_ACCOUNT, boc, hashOf, normalizedHash } = require("./history.cjs");

/** @typedef {import("./history.cjs").History} History */
/** @typedef {import("./history.cjs").Transaction} Transaction */
/** @typedef {Record<string, string>} Query */
/** @typedef {{status: number, body: any}} Reply */

/** The one shard of a workchain, as each version spells it. */
const [SHARD_V2, SHARD_V3] = ["-9223372036854775808", "8000000000000000"];

/** @param {string} hex */
const base64 = (hex) => Buffer.from(hex, "hex").toString("base64");
/** @param {import("@ton/core").Cell} cell */
const tvmCell = (cell) => ({ "@type": "tvm.cell", bytes: boc(cell) });

/** @type {(body: object) => Reply} */
const found = (body) => ({ status: 200, body });
/** @type {(result: object) => Reply} */
const wrapped = (result) => found({ ok: true, result, "@extra": "1800000000:0:0.1" });
/** @type {(code: number, error: string) => Reply} */
const failure = (code, error) => ({ status: code, body: { ok: false, error, code } });

/** @param {Transaction} transaction */
function listed({ account, hash, lt, block }) {
  const block_ref = { workchain: block.workchain, shard: SHARD_V3, seqno: block.seqno };
  return { account: account.toUpperCase(), hash: base64(hash), lt: `${lt}`, mc_block_seqno: block.includedIn, block_ref, emulated: false };
}

/** @param {Transaction} transaction */
function raw({ account, hash, lt, cell }) {
  const address = { "@type": "accountAddress", account_address: account };
  const transaction_id = { "@type": "internal.transactionId", lt: `${lt}`, hash: base64(hash) };
  const unread = { utime: 0, fee: "0", storage_fee: "0", other_fee: "0", out_msgs: [] };
  return { "@type": "ext.transaction", address, account, data: boc(cell), transaction_id, ...unread };
}

/** @type {Record<string, (history: History, query: Query) => Reply>} */
const CALLS = {
  "/api/v3/transactions": ({ transactions }, { hash }) => found({ transactions: transactions.filter((it) => it.hash === hash).map(listed) }),

  "/api/v3/transactionsByMessage"({ transactions }, { msg_hash, direction }) {
    /** @param {Transaction} transaction */
    const hashes = ({ received, sent }) => (direction === "out" ? sent.map(hashOf) : [received && hashOf(received), normalizedHash(received)]);
    return found({ transactions: transactions.filter((it) => hashes(it).includes(msg_hash)).map(listed) });
  },

  "/api/v3/pendingTraces": () => found({ traces: [] }),

  "/api/v3/traces"(history, { tx_hash }) {
    const traces = Object.values(history.traces).filter((trace) => trace.some((it) => it.hash === tx_hash));
    /** @param {Transaction[]} trace */
    const describe = (trace) => ({
      trace_id: base64(trace[0].hash),
      trace_info: { trace_state: "complete", transactions: trace.length, pending_messages: 0 },
      is_incomplete: false,
      transactions_order: trace.map((it) => base64(it.hash)),
      transactions: Object.fromEntries(trace.map((it) => [base64(it.hash), listed(it)])),
    });
    return found({ traces: traces.map(describe) });
  },

  "/api/v3/blocks"({ transactions }, { workchain, shard, seqno }) {
    const block = transactions.find(({ block }) => `${block.workchain} ${block.seqno}` === `${workchain} ${seqno}`)?.block;
    if (block === undefined || shard !== SHARD_V3) return found({ blocks: [] });
    const described = {
      workchain: block.workchain,
      shard,
      seqno: block.seqno,
      rand_seed: block.seed.toString("base64"),
      prev_key_block_seqno: block.keyBlock,
      master_ref_seqno: block.workchain === -1 ? 0 : block.ranAgainst,
      masterchain_block_ref: { workchain: -1, shard, seqno: block.includedIn },
    };
    return found({ blocks: [described] });
  },

  "/api/v2/getTransactions"({ transactions }, { address, lt, hash, to_lt = "0", limit = "10" }) {
    if (Number(limit) > 1000) return failure(422, "limit should be less or equal 1000");
    const own = transactions.filter((it) => it.account === address && it.lt <= BigInt(lt) && it.lt > BigInt(to_lt)).reverse();
    if (own[0]?.hash !== hash) return failure(542, "LITE_SERVER_UNKNOWN: transaction hash mismatch");
    return wrapped(own.slice(0, Number(limit)).map(raw));
  },

  "/api/v2/getShardAccountCell"({ transactions, genesis }, { address, seqno }) {
    const last = transactions.findLast((it) => it.account === address && it.block.includedIn <= Number(seqno));
    const account = last ? last.after : (genesis.get(address) ?? NO_ACCOUNT);
    return account ? wrapped(tvmCell(account)) : failure(542, "the stand-in does not know this state");
  },

  "/api/v2/getConfigAll": ({ configAt }, { seqno }) => wrapped({ "@type": "configInfo", config: tvmCell(configAt(Number(seqno))) }),

  "/api/v2/getLibraries"(history, { libraries }) {
    const known = history.libraries.filter((code) => hashOf(code) === libraries);
    const result = known.map((code) => ({ "@type": "smc.libraryEntry", hash: base64(hashOf(code)), data: boc(code) }));
    return wrapped({ "@type": "smc.libraryResult", result });
  },

  "/api/v2/getBlockHeader"({ blockId }, { workchain, shard, seqno }) {
    if (workchain !== "-1" || shard !== SHARD_V2) return failure(542, "LITE_SERVER_UNKNOWN: there is no such shard");
    if (Number(seqno) <= 0) return failure(422, "seqno should be positive");
    /** @param {number} seqno */
    const id = (seqno) => {
      const [root_hash, file_hash] = Object.values(blockId(seqno)).map((hash) => hash.toString("base64"));
      return { "@type": "ton.blockIdExt", workchain: -1, shard, seqno, root_hash, file_hash };
    };
    const flags = ["after_merge", "after_split", "before_split", "want_merge", "want_split", "is_key_block"];
    const numbers = ["global_id", "version", "validator_list_hash_short", "catchain_seqno", "min_ref_mc_seqno", "prev_key_block_seqno", "gen_utime"];
    const unread = Object.fromEntries([...flags.map((key) => [key, false]), ...numbers.map((key) => [key, 0])]);
    return wrapped({ "@type": "blocks.header", id: id(Number(seqno)), prev_blocks: [id(Number(seqno) - 1)], start_lt: "0", end_lt: "0", ...unread });
  },
};

module.exports = { CALLS, failure, listed, raw };
