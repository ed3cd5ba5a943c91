// Compiles Tolk programs in one process: `node tolk.cjs FILE...` prints a JSON array of bags of cells in base64, with
// null for a program that does not compile.
'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { runTolkCompiler } = require('@ton/tolk-js');

/** @param {string} file */
async function compile(file) {
    // tolk-tester's programs name their aliases in a comment.
    const mapping = /@path_mapping (\S+)=\{DIR\}(\S+?)[/\\]*$/m.exec(fs.readFileSync(file, 'utf8'));
    const result = await runTolkCompiler({
        entrypointFileName: file,
        fsReadCallback: (name) => fs.readFileSync(name, 'utf8'),
        pathMappings: mapping ? { [mapping[1]]: path.dirname(file) + mapping[2] } : {},
    });
    return result.status === 'ok' ? result.codeBoc64 : null;
}

async function main() {
    const codes = [];
    for (const file of process.argv.slice(2)) codes.push(await compile(file));
    process.stdout.write(JSON.stringify(codes));
}

main();
