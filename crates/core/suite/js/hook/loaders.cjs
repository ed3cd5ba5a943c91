// Sees modules as they are loaded. Jest and Vitest evaluate them through `node:vm`, afresh for each test file, so
// watching `vm` reaches them without a word in the runner's configuration.
"use strict";

const Module = require("node:module");
const vm = require("node:vm");

const { followVitest } = require("./vitest.cjs");
const { wrap } = require("./wrap.cjs");

/** @typedef {import("./wrap.cjs").Method} Method */
/** @typedef {(exports: any, file: string, realm: any) => void} Watcher */

/**
 * Wraps the function that a loader made of a module's text.
 * @param {Watcher} watcher
 * @param {string} file
 * @param {vm.Context | undefined} context
 * @param {Method} evaluate
 * @returns {Method}
 */
function thenWatch(watcher, file, context, evaluate) {
  return function (...args) {
    const result = evaluate.apply(this, args);
    const module = args.find((argument) => argument?.exports);
    if (module) watcher(module.exports, file, context ? vm.runInContext("globalThis", context) : globalThis);
    return result;
  };
}

/** @param {[RegExp, Watcher][]} watched what to call once a file of such a name has been evaluated */
function watchLoaders(watched) {
  /** @param {unknown} file */
  const watcherOf = (file) => watched.find(([pattern]) => typeof file === "string" && pattern.test(file))?.[1];

  wrap(Module.prototype, "_compile", (compile) => function (text, file, ...rest) {
    // Vitest can be told to leave the test files to Node.js.
    followVitest(globalThis);
    const result = compile.call(this, text, file, ...rest);
    watcherOf(file)?.(this.exports, file, globalThis);
    return result;
  });

  // Jest from version 30.
  wrap(vm, "compileFunction", (compile) => function (text, parameters, options) {
    const evaluate = compile.call(this, text, parameters, options);
    const watcher = watcherOf(options?.filename);
    return watcher ? thenWatch(watcher, options.filename, options.parsingContext, evaluate) : evaluate;
  });

  vm.Script = new Proxy(vm.Script, {
    construct(Script, args, target) {
      const script = Reflect.construct(Script, args, target);
      const file = args[1]?.filename;
      const watcher = watcherOf(file);
      if (!watcher) return script;
      wrap(script, "runInContext", (run) => function (context, options) {
        const value = run.call(this, context, options);
        // In Vitest's `vm` pools the script's value is the function. In Jest before 30 it is an object that holds it.
        if (typeof value === "function") return thenWatch(watcher, file, context, value);
        for (const key of Object.keys(value ?? {})) value[key] = thenWatch(watcher, file, context, value[key]);
        return value;
      });
      return script;
    },
  });

  // A worker of Vitest's calls one of these after it has been set up for a test file, and before it runs any test.
  wrap(vm, "runInThisContext", (run) => function (...args) {
    followVitest(globalThis);
    return run.apply(this, args);
  });
  wrap(vm, "runInContext", (run) => function (...args) {
    followVitest(args[1]);
    return run.apply(this, args);
  });
}

module.exports = { watchLoaders };
