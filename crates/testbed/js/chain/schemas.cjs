// Holds requests and replies to toncenter's OpenAPI schemas.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { Ajv2020 } = require("ajv/dist/2020");

class Schemas {
  /** @param {string} shared the folder of third-party data */
  constructor(shared) {
    /** @param {string} version */
    const read = (version) => JSON.parse(fs.readFileSync(path.join(shared, `ton/toncenter/ton-api-${version}.openapi.json`), "utf8"));
    this.v2 = read("v2");
    this.v3 = read("v3");
    // Version 3 lets any key pass, and then a misspelt one of ours would.
    for (const type of Object.values(this.v3.definitions)) {
      if (type.properties) type.additionalProperties = false;
    }
    this.ajv = new Ajv2020({ strict: false, validateFormats: false, validateSchema: false });
    this.ajv.addSchema({ components: this.v2.components }, "v2").addSchema({ definitions: this.v3.definitions }, "v3");
  }

  /**
   * What a request and its reply break.
   * @param {string} call
   * @param {Record<string, string>} query
   * @param {import("./toncenter.cjs").Reply} reply
   */
  breaches(call, query, { status, body }) {
    const version = call.startsWith("/api/v2/") ? "v2" : "v3";
    const operation = this[version].paths[call]?.get;
    if (operation === undefined) return [`there is no ${call}`];
    const breaches = this.queryBreaches(operation, query);

    const success = operation.responses[200];
    const schema = status === 200 ? (success.schema ?? success.content["application/json"].schema).$ref : "#/components/schemas/TonlibErrorResponse";
    if (!this.ajv.validate(version + schema, body)) breaches.push(`the reply: ${this.ajv.errorsText()}`);
    return breaches.map((breach) => `${call}: ${breach}`);
  }

  /** @type {(operation: any, query: Record<string, string>) => string[]} */
  queryBreaches(operation, query) {
    /** @type {any[]} */
    const parameters = operation.parameters.map((/** @type {any} */ it) => (it.$ref ? this.v2.components.parameters[it.$ref.split("/").pop()] : it));
    const breaches = parameters.filter(({ name, required }) => required && !(name in query)).map(({ name }) => `${name} is missing`);
    for (const [name, value] of Object.entries(query)) {
      const parameter = parameters.find((it) => it.name === name);
      if (parameter === undefined || !fits(value, parameter.schema ?? parameter)) breaches.push(`it takes no ${name}=${value}`);
    }
    return breaches;
  }
}

/** @type {(value: string, schema: {type?: string, enum?: string[], minimum?: number, maximum?: number}) => boolean} */
function fits(value, { type, enum: choices, minimum = -Infinity, maximum = Infinity }) {
  if (type === "integer") return /^-?\d+$/.test(value) && minimum <= Number(value) && Number(value) <= maximum;
  if (type === "boolean") return value === "true" || value === "false";
  return choices?.includes(value) ?? true;
}

module.exports = { Schemas };
