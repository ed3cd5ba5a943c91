// Checks the high-level part of an export against the format's JSON Schema. Takes both paths and prints the faults.
"use strict";

const fs = require("node:fs");
const { Ajv2020 } = require("ajv/dist/2020");

const [schema, sourceMap] = process.argv.slice(2).map((file) => JSON.parse(fs.readFileSync(file, "utf8")));

// The published schema has text where these three properties need a schema of their own.
const { globalVariable, variable, entryContext } = schema.$defs;
globalVariable.properties.type = { type: "string" };
variable.properties.type = { type: "string" };
entryContext.properties.description = { $ref: "#/$defs/entryContextDescription" };

const validate = new Ajv2020({ allErrors: true }).compile(schema);
validate(sourceMap.highlevelMapping);
console.log(JSON.stringify(validate.errors ?? []));
