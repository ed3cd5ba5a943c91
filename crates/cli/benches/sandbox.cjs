// Runs the executions that the hook reported in a folder again in the sandbox, logging as `vm_logs_gas` does.
// Prints the steps and the CPU seconds inside the emulator.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

const VM_LOGS_GAS = 3;

async function main() {
  let [steps, microseconds] = [0, 0];
  let executor;
  for (const name of fs.readdirSync(process.argv[2])) {
    const events = fs.readFileSync(path.join(process.argv[2], name), "utf8").split("\n").filter(Boolean).map((line) => JSON.parse(line));
    const texts = events.flatMap((event) => event.text ?? []);
    for (const { executor: module, config, parameters, call } of events.flatMap((event) => event.execution ?? [])) {
      executor ??= await require(texts[module]).Executor.create();
      const before = process.cpuUsage();
      let log;
      if (call.get) {
        const verbose = JSON.stringify({ ...JSON.parse(parameters), verbosity: VM_LOGS_GAS });
        log = JSON.parse(executor.extractString(executor.invoke("_run_get_method", [verbose, call.get.stack, texts[config]]))).output.vm_log;
      } else {
        const { libraries, account, message } = call.transaction;
        const emulator = executor.getEmulatorPointer(texts[config], VM_LOGS_GAS);
        const { result } = executor.runCommon([emulator, texts[libraries] ?? 0, account, message, parameters]);
        log = result.vmLog ?? result.vmResults?.vmLog ?? "";
      }
      const { user, system } = process.cpuUsage(before);
      microseconds += user + system;
      steps += log.match(/^execute /gm)?.length ?? 0;
    }
  }
  console.log(steps, microseconds / 1e6);
}

main();
