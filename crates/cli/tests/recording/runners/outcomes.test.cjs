// A suite for both Jest and Vitest, with every way to end. `outcomes.rs` says where each get method's id belongs.
/* global jest */
"use strict";

const { Address, beginCell, Cell } = require("@ton/core");
const { Blockchain, createShardAccount, internal } = require("@ton/sandbox");

const get = require("./get.cjs");

const { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } = globalThis;

describe("hooks", () => {
  beforeAll(() => get(1));
  beforeEach(() => get(2));
  afterEach(() => get(4));
  afterAll(() => get(5));
  test("red", async () => {
    await get(3);
    expect("apple").toBe("pear"); // red
  });
});

describe("broken hook", () => {
  beforeEach(async () => {
    await get(6);
    throw new TypeError("no \u001b[31mset-up");
  });
  test("never starts", () => get(99));
});

describe("broken group", () => {
  afterAll(async () => {
    await get(7);
    throw new Error("no tear-down");
  });
  test("green", () => {});
});

test("twin", () => get(8));
test("twin", () => expect(1).toBe(2));
test.skip("skipped", () => get(99));

describe("retried", () => {
  let attempts = 0;
  const flaky = async () => {
    await get(9);
    expect(++attempts).toBe(2);
  };
  if (typeof jest === "undefined") return test("flaky", { retry: 1 }, flaky);
  beforeAll(() => jest.retryTimes(1));
  test("flaky", flaky);
});

test("names", async () => {
  class Safe {
    /** @param {number} byte */
    constructor(byte) {
      this.address = new Address(0, Buffer.alloc(32, byte));
    }
  }
  const chain = await Blockchain.create();
  await chain.treasury("alice");
  await chain.treasury("боб");
  const code = beginCell().storeUint(0, 8).endCell();
  for (const { address } of [chain.openContract(new Safe(1)), chain.openContract(new Safe(2), "spare")]) {
    await chain.setShardAccount(address, createShardAccount({ address, code, data: Cell.EMPTY, balance: 1n }));
    await chain.sendMessage(internal({ from: address, to: address, value: 10n ** 9n }));
  }
});
