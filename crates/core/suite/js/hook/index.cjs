// Preloaded into every Node.js process of a recorded command, from the recorder's temporary folder. It reports what the
// sandbox executes, what the compilers compile, what C# libraries are called with, and how the tests end.
//
// It changes no argument and no result of theirs, and loads nothing of the project's.
"use strict";

const { syncBuiltinESMExports } = require("node:module");

const { watchAccounts } = require("./accounts.cjs");
const { followChildren } = require("./children.cjs");
const { watchFunc, watchReads, watchTolk } = require("./compilers.cjs");
const { watchJest } = require("./jest.cjs");
const { offerRecorder } = require("./libraries.cjs");
const { watchLoaders } = require("./loaders.cjs");
const { watchSandbox } = require("./sandbox.cjs");

// A `stackmark build` in the command also compiles an altered text, which would pass for a second source of the code.
if (!process.env.STACKMARK_OWN_COMPILATION) {
  followChildren();
  watchReads();
  offerRecorder();
  watchLoaders([
    [/[\\/]dist[\\/]executor[\\/]Executor\.js$/, watchSandbox],
    [/[\\/]sandbox[\\/]dist[\\/]blockchain[\\/]Blockchain\.js$/, watchAccounts],
    [/[\\/]jest-circus[\\/]build[\\/](runner|legacy-code-todo-rewrite[\\/]jestAdapter)\.js$/, watchJest],
    [/[\\/]tolk-js[\\/]dist[\\/]index\.js$/, watchTolk],
    [/[\\/]func-js[\\/]dist[\\/]index\.js$/, watchFunc],
  ]);
  // Otherwise `import { readFileSync } from "node:fs"` may keep the function that was there before.
  syncBuiltinESMExports();
}
