// Runs the code of main.boc in each way that an argument names: as a contract's own (`app`), as a library behind a
// `stub`, and blessed by host.boc (`host`).
'use strict';

const fs = require('node:fs');
const { Address, Cell, Dictionary, beginCell, storeMessage, storeShardAccount, toNano } = require('@ton/core');
const { Blockchain, createShardAccount, internal } = require('@ton/sandbox');

const JMPREF = 0xdb3d;

async function main() {
  const [app, host] = ['main.boc', 'host.boc'].map((file) => Cell.fromBoc(fs.readFileSync(file))[0]);
  const library = new Cell({ exotic: true, bits: beginCell().storeUint(2, 8).storeBuffer(app.hash()).endCell().bits });
  const stub = beginCell().storeUint(JMPREF, 16).storeRef(library).endCell();
  fs.writeFileSync('library.boc', library.toBoc());
  fs.writeFileSync('stub.boc', stub.toBoc());

  const chain = await Blockchain.create();
  const libraries = Dictionary.empty(Dictionary.Keys.Buffer(32), Dictionary.Values.Cell()).set(app.hash(), app);
  chain.libs = beginCell().storeDictDirect(libraries).endCell();
  const [to, from] = [1, 2].map((byte) => new Address(0, Buffer.alloc(32, byte)));
  const message = internal({ from, to, value: toNano(1), bounce: false, body: beginCell().storeUint(50, 32).endCell() });
  /** @param {Cell} code */
  const account = (code) => createShardAccount({ address: to, code, data: app, balance: toNano(1) });
  /** @type {Record<string, Cell>} */
  const codes = { app, stub, host };
  for (const name of process.argv.slice(2)) {
    await chain.setShardAccount(to, account(codes[name]));
    await chain.sendMessage(message);
  }

  /** @param {(builder: import('@ton/core').Builder) => void} writer */
  const boc = (writer) => beginCell().store(writer).endCell().toBoc().toString('base64');
  const saved = { account: boc(storeShardAccount(account(library))), message: boc(storeMessage(message)), now: 1800000000 };
  fs.writeFileSync('library.json', JSON.stringify(saved));
}

main();
