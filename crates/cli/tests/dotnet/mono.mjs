// Runs an assembly on the Mono runtime of a published app, in place of the app's own main assembly.
// Arguments: the app's `_framework` folder, in which scripts count as modules, and the assembly.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const [framework, assembly] = process.argv.slice(2);
const loader = readdirSync(framework).find((name) => /^dotnet\.(\w{10}\.)?js$/.test(name)) ?? 'dotnet.js';
const { dotnet } = await import(pathToFileURL(join(framework, loader)).href);

/** @type {(type: string, name: string) => Promise<Response> | undefined} */
const load = (type, name) =>
  name.startsWith('MicroBenchmarks.') ? Promise.resolve(new Response(readFileSync(assembly))) : undefined;
const runtime = await dotnet.withResourceLoader(load).create();
await runtime.runMain().catch((/** @type {Error} */ error) => console.log(error.message));
