// Runs that end badly or go on for long. Each saves its recording under its own name.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";

import { recording } from "./build/Kinds.mjs";
import { start } from "./host.mjs";

/** @type {Record<string, (state: any) => void>} */
const runs = {
  quit: (state) => assert.throws(state.Quit, /has exited with code 3/),
  deep: (state) => assert.throws(() => state.Deep(100_000), RangeError),
  long(state) {
    for (let round = 0; round < 70; round++) state.Measure(new Uint8Array(1 << 20));
    assert.throws(() => state.Share(0));
  },
};
for (const [name, run] of Object.entries(runs)) {
  const api = await start({ record: true });
  run(api.Kinds.State);
  writeFileSync(`${name}.rec`, recording(api));
}
