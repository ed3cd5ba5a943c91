// Makes the sandbox log at `vm_logs_gas`, and appends the microseconds that each execution takes to the file that
// EMULATOR_TIMES names. It is the lesser of wall and CPU time, so neither other programs nor V8's threads add to it.
"use strict";

const { appendFileSync } = require("node:fs");
const { Executor } = require(require.resolve("@ton/sandbox/dist/executor/Executor", { paths: [process.cwd()] }));

for (const name of ["runTransaction", "runTickTock", "runGetMethod"]) {
  const original = Executor.prototype[name];
  Executor.prototype[name] = async function (/** @type {object} */ args) {
    const [started, usedBefore] = [process.hrtime.bigint(), process.cpuUsage()];
    const result = await original.call(this, { ...args, verbosity: "full_location_gas" });
    const { user, system } = process.cpuUsage(usedBefore);
    const wall = Number((process.hrtime.bigint() - started) / 1000n);
    appendFileSync(String(process.env.EMULATOR_TIMES), `${Math.min(wall, user + system)}\n`);
    return result;
  };
}
