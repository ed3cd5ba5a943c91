// Finds the program in this system's optional package. The VS Code extension uses this too.
"use strict";

const { optionalDependencies, version } = require("./package.json");

/**
 * The path of the executable. It throws an error for the user if there is none.
 * @returns {string}
 */
function findBinary() {
  const system = `${process.platform}-${process.arch}`;
  const name = `@stackmark/${system}`;
  if (!(name in optionalDependencies)) {
    throw new Error(`This npm package has no program for ${system}. Build Stackmark there with \`cargo install\`.`);
  }
  try {
    return require.resolve(`${name}/bin/stackmark${process.platform === "win32" ? ".exe" : ""}`);
  } catch (cause) {
    const advice = [
      `${name}@${version}, which holds the program, is not installed.`,
      "It is an optional dependency: install again without `--omit=optional`, and do not copy node_modules between systems.",
    ];
    if (process.platform === "linux") advice.push("It needs glibc, so on Alpine build Stackmark with `cargo install`.");
    throw new Error(advice.join("\n"), { cause });
  }
}

module.exports = { findBinary };
