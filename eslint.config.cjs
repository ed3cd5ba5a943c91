const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["target/", "**/node_modules/"] },
  js.configs.recommended,
  { languageOptions: { sourceType: "commonjs", globals: globals.node } },
  { files: ["crates/cli/{tests,benches}/**/*.mjs"], languageOptions: { sourceType: "module" } },
  {
    files: ["crates/core/report/**/*.mjs", "crates/dotnet/interop/js/*.mjs", "examples/**/*.mjs"],
    languageOptions: { sourceType: "module", globals: globals.browser },
  },
];
