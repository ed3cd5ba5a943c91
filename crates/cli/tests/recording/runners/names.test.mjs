// The executions of a Vitest suite. `runners.rs` has the test that each id belongs to.
import { afterAll, afterEach, beforeAll, beforeEach, describe, test } from "vitest";

import get from "./get.cjs";

await get(1);

test("first", () => get(2));

describe("hooks", () => {
  beforeAll(() => get(3));
  beforeEach(() => get(4));
  afterEach(() => get(6));
  afterAll(() => get(7));
  test("inner", () => get(5));
});

describe("together", () => {
  const [left, right] = [signal(), signal()];
  afterAll(() => get(12));
  // Each runs something while the other is under way, whichever of them starts first.
  test.concurrent("left", async () => {
    await right.sent;
    await get(9);
    left.send();
  });
  test.concurrent("right", async ({ onTestFinished }) => {
    onTestFinished(() => get(11));
    await get(8);
    right.send();
    await left.sent;
    await get(10);
  });
});

function signal() {
  let send;
  const sent = new Promise((resolve) => (send = resolve));
  return { send, sent };
}
