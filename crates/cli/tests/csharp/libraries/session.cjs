// The recording of `calls.mjs` under Microsoft's test client. The argument is its folder.
"use strict";

const assert = require("node:assert/strict");
const path = require("node:path");
const { test } = require("node:test");
const { Client, byName, program } = require("../../dap/client.cjs");

const cwd = process.argv[2];
const { line } = program("../csharp/libraries/Kinds.cs");

test("goes from call to call, and back", async (t) => {
  const client = new Client(t);
  await client.initializeRequest({ adapterID: "stackmark" });
  await client.send("launch", { program: path.join(cwd, "calls.rec"), cwd });
  await client.send("setExceptionBreakpoints", { filters: [] });
  await client.breakAt(path.join(cwd, "Kinds.cs"), { line: line("divides") }, { line: line("collects") });
  /** @param {string} motion */
  const sharing = async (motion) => {
    const { parts, before } = byName(await client.scope((await client.move(motion)).frames[0], "Locals"));
    return [parts, before];
  };

  assert.deepEqual(await sharing("configurationDone"), ["4", "120"]);
  assert.deepEqual(await sharing("continue"), ["0", "121"]);
  assert.deepEqual(await sharing("reverseContinue"), ["4", "120"]);
  await client.move("continue");

  // The export that waits for its import is below the one that the import has called.
  await client.move("continue");
  const { frames } = await client.move("continue");
  assert.deepEqual(frames.map(({ name }) => name), ["Kinds.Host.Churn", "Kinds.Host.Keep"]);
  assert.equal(await client.value("round", frames[1]), "1");
});
