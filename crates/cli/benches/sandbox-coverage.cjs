// A setup file for Jest that turns on the sandbox's own coverage in every blockchain.
"use strict";

const { Blockchain } = require(require.resolve("@ton/sandbox", { paths: [process.cwd()] }));

const create = Blockchain.create;
Blockchain.create = async function (/** @type {unknown} */ options) {
  const blockchain = await create.call(this, options);
  blockchain.enableCoverage();
  // Coverage turns on the fullest log, and Jest cannot hold it all as console output.
  blockchain.verbosity.print = false;
  return blockchain;
};
