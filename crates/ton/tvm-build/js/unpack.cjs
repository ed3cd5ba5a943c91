// Copies a compiler out of the archives of Yarn's Plug'n'Play, into the layout that npm would give it.
// Standard input has a JSON request; standard output gets the copy's folder, or null if the project has no such package.
"use strict";

const { createHash } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const { describe } = require("./errors.cjs");

/**
 * @typedef {object} Request
 * @property {string} runtime the project's `.pnp.cjs`
 * @property {string} issuer the file for which the package is looked up
 * @property {string} name the package
 * @property {string | null} binary the dependency that holds the compiler itself, if the package does not
 * @property {string} compilers the folder that keeps the copies
 */

/** @typedef {{resolveToUnqualified(name: string, issuer: string): string | null, setup(): void}} Runtime */

const NOT_A_DEPENDENCY = ["UNDECLARED_DEPENDENCY", "MISSING_PEER_DEPENDENCY", "BUILTIN_NODE_RESOLUTION_FAILED"];

/**
 * The folder of the package that `issuer` gets by this name.
 * @param {Runtime} yarn
 * @param {string} name
 * @param {string} issuer
 */
function dependency(yarn, name, issuer) {
  try {
    return yarn.resolveToUnqualified(name, issuer);
  } catch (error) {
    if (NOT_A_DEPENDENCY.includes(/** @type {any} */ (error).pnpCode)) return null;
    throw error;
  }
}

/**
 * Looks where `node_modules` would: in the issuer's workspace and then the root's, at their own copy and then Blueprint's.
 * @param {Runtime} yarn
 * @param {Request} request
 */
function findCompiler(yarn, { name, issuer, runtime }) {
  for (const file of [issuer, runtime]) {
    const own = dependency(yarn, name, file);
    if (own) return own;
    const blueprint = dependency(yarn, "@ton/blueprint", file);
    const blueprints = blueprint && dependency(yarn, name, path.join(blueprint, "package.json"));
    if (blueprints) return blueprints;
  }
  return null;
}

/**
 * Each file at or under `from`, with its name under `to`.
 * @param {string} from
 * @param {string} to
 * @returns {[string, string][]}
 */
function filesOf(from, to) {
  if (!fs.statSync(from).isDirectory()) return [[from, to]];
  return fs.readdirSync(from).sort().flatMap((name) => filesOf(path.join(from, name), path.join(to, name)));
}

/**
 * The copy appears whole or not at all.
 * @param {[string, string][]} files
 * @param {string} folder
 */
function copy(files, folder) {
  fs.mkdirSync(path.dirname(folder), { recursive: true });
  const staging = fs.mkdtempSync(`${folder}-`);
  try {
    for (const [from, to] of files) {
      fs.mkdirSync(path.dirname(path.join(staging, to)), { recursive: true });
      fs.writeFileSync(path.join(staging, to), fs.readFileSync(from));
    }
    fs.renameSync(staging, folder);
  } catch (error) {
    fs.rmSync(staging, { recursive: true, force: true });
    // Another process may have been faster.
    if (!fs.existsSync(folder)) throw error;
  }
}

/** @param {Request} request */
function unpack(request) {
  /** @type {Runtime} */
  const yarn = require(request.runtime);
  // This teaches `fs` to read the archives.
  if (!process.versions.pnp) yarn.setup();
  const compiler = findCompiler(yarn, request);
  if (!compiler) return null;

  const packages = [[request.name, compiler]];
  const binary = request.binary && dependency(yarn, request.binary, path.join(compiler, "package.json"));
  if (request.binary && binary) packages.push([request.binary, binary]);
  const files = packages.flatMap(([name, from]) =>
    ["package.json", "dist"].flatMap((part) => filesOf(path.join(from, part), path.join("node_modules", name, part))),
  );

  // An archive's name changes with its content. Sizes and times tell when a package outside any archive does.
  const stamp = createHash("sha256");
  for (const [from] of files) {
    const { size, mtimeMs } = fs.statSync(from);
    stamp.update(`${from} ${size} ${mtimeMs}\n`);
  }
  const folder = path.join(request.compilers, `yarn-${stamp.digest("hex").slice(0, 32)}`);
  if (!fs.existsSync(folder)) copy(files, folder);
  return path.join(folder, "node_modules", request.name);
}

try {
  process.stdout.write(JSON.stringify(unpack(JSON.parse(fs.readFileSync(0, "utf8")))));
} catch (error) {
  console.error(describe(error));
  process.exitCode = 1;
}
