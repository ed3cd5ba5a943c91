// Writes the protocol's JSON Schema to the file named by the argument. Unlike the published one, it forbids members
// that it does not name, so a misspelt optional member is caught too.
'use strict';

const fs = require('node:fs');
const { createGenerator } = require('ts-json-schema-generator');

const path = require.resolve('@vscode/debugprotocol').replace(/\.js$/, '.d.ts');
const copy = process.argv[2].replace(/\.json$/, '.ts');
// The generator lists only a file's own exports, not those of a namespace in it.
const declarations = fs.readFileSync(path, 'utf8').replace(/^export declare \w+ DebugProtocol \{$([^]*)\}\s*$/m, '$1');
fs.writeFileSync(copy, declarations.replace(/^\s*(interface|type) (?=[A-Z])/gm, 'export $1 '));
const generator = createGenerator({ path: copy, type: '*', skipTypeCheck: true, jsDoc: 'none' });
fs.writeFileSync(process.argv[2], JSON.stringify(generator.createSchema('*')));
