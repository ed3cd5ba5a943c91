#!/usr/bin/env node
// Runs the program as if it had been started in this process's place: with its streams, its signals and its end.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");

const { findBinary } = require("./binary.cjs");

/** @type {NodeJS.Signals[]} */
const SIGNALS = process.platform === "win32" ? ["SIGINT", "SIGBREAK"] : ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];

/** @param {unknown} error */
function refuse(error) {
  console.error(`error: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 2;
}

/** @param {string} binary */
function run(binary) {
  // Before the program starts, so that no signal can end this process and leave that one behind. Windows tells every
  // process of a console itself, and `kill` there would end the program before it has finished its recording.
  for (const signal of SIGNALS) process.on(signal, () => process.platform === "win32" || child.kill(signal));

  const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
  child.on("error", refuse);
  child.on("exit", (status, signal) => {
    if (signal === null) {
      process.exitCode = status ?? 1;
      return;
    }
    // The status is for a signal that Node.js ignores, such as SIGPIPE.
    process.exitCode = 128 + constants.signals[signal];
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
}

try {
  run(findBinary());
} catch (error) {
  refuse(error);
}
