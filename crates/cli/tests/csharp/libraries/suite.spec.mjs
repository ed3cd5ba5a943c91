// The same suite for Jest and Vitest. One of its tests fails.
/* global beforeEach, expect, test */
import { start } from "./host.mjs";

const { State, Echo } = (await start()).Kinds;

beforeEach(() => void State.Add(1));

test("reverses", async () => {
  await new Promise((resolve) => setTimeout(resolve));
  expect([...Echo.Bytes(Buffer.from([1, 2]))]).toEqual([2, 1]);
});

test("shares", () => expect(State.Share(0)).toBe(0));
