// Reads `[schema, values]` pairs by name from standard input, and prints what is wrong with the values, by name.
"use strict";

const fs = require("node:fs");
const { Ajv2020 } = require("ajv/dist/2020");

const faults = {};
for (const [name, [schema, values]] of Object.entries(JSON.parse(fs.readFileSync(0, "utf8")))) {
  // A key that the schema does not know is a fault too.
  const validate = new Ajv2020({ strict: false, validateFormats: false }).compile({ ...schema, unevaluatedProperties: false });
  if (!values.every((value) => validate(value))) faults[name] = validate.errors;
}
console.log(JSON.stringify(faults));
