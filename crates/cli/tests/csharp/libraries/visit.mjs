// Serves the page in the current folder, runs a script in it in Chromium, and waits for its download.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

const [script, download] = process.argv.slice(2);
const VISITOR = `${script}; await fetch("/", { method: "POST", body: shown });`;
let shown;

const server = createServer(async (request, response) => {
  if (request.method === "POST") return response.end(void (shown = await text(request)));
  if (request.url === "/") {
    response.setHeader("content-type", "text/html");
    return response.end(`${fs.readFileSync("index.html")}<script type="module">${VISITOR}</script>`);
  }
  // The module goes without its own type, as it does from many a server.
  if (request.url?.endsWith(".mjs")) response.setHeader("content-type", "text/javascript");
  response.end(fs.readFileSync(`.${request.url}`));
});
await once(server.listen(0, "127.0.0.1"), "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());

fs.mkdirSync(".profile/Default", { recursive: true });
const preferences = { download: { default_directory: path.resolve("saved") } };
fs.writeFileSync(".profile/Default/Preferences", JSON.stringify(preferences));
const quiet = ["gpu", "quic", "background-networking", "component-update", "sync"].map((it) => `--disable-${it}`);
const flags = ["--headless", "--no-first-run", `--user-data-dir=${path.resolve(".profile")}`, ...quiet];
if (process.getuid?.() === 0) flags.push("--no-sandbox");
// Without a debugging pipe, a headless Chromium ends as soon as the page has loaded.
const chromium = spawn("chromium", [...flags, "--remote-debugging-pipe", `http://127.0.0.1:${port}/`], {
  stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
  timeout: 120_000,
});
const isDone = () => shown !== undefined && fs.existsSync(`saved/${download}`);
while (!isDone() && chromium.exitCode === null && !chromium.killed) await setTimeout(50);
if (chromium.kill()) await once(chromium, "exit");
server.close();
server.closeAllConnections();
process.stdout.write(shown);
