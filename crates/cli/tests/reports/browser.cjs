// Drives headless Chromium over its DevTools pipe. The argument is a JSON list of steps, and what they read is printed.
"use strict";

const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { pathToFileURL } = require("node:url");

/**
 * @typedef {object} Step
 * @property {string} [open] A file to load.
 * @property {string} [hover] A selector of what to move the mouse to.
 * @property {string} [click] A selector of what to click.
 * @property {string} [texts] A selector whose matches' texts are read.
 * @property {string} [read] An expression whose value is read.
 */

const [profile, steps] = process.argv.slice(2);
const flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update";
const options = [...flags.split(" "), "disable-sync", "remote-debugging-pipe", "window-size=1440,900"];
if (process.getuid?.() === 0) options.push("no-sandbox");
const chromium = spawn("chromium", [`--user-data-dir=${profile}`, ...options.map((it) => `--${it}`), "about:blank"], {
  stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
  timeout: 120_000,
});
const requests = /** @type {import("node:stream").Writable} */ (chromium.stdio[3]);
const replies = /** @type {import("node:stream").Readable} */ (chromium.stdio[4]);

/** What no page may do: throw, open a dialog, break its policy or load anything. @type {unknown[]} */
const faults = [];
let pending = "";
replies.setEncoding("utf8").on("data", (chunk) => {
  const messages = (pending + chunk).split("\0");
  pending = messages.pop() ?? "";
  for (const { id, method, params, result, error } of messages.map((it) => JSON.parse(it))) {
    const loads = method === "Network.requestWillBeSent" && params.type !== "Document";
    if (loads || error || /exceptionThrown|DialogOpening|entryAdded/.test(method)) faults.push(error ?? params);
    if (method === "Page.javascriptDialogOpening") send("Page.handleJavaScriptDialog", { accept: false });
    chromium.emit(String(id ?? method), result);
  }
});

let sent = 0;
/** @type {string | undefined} */
let sessionId;

/** @type {(method: string, params?: object) => Promise<any>} */
async function send(method, params = {}) {
  requests.write(`${JSON.stringify({ id: ++sent, sessionId, method, params })}\0`);
  return (await once(chromium, String(sent)))[0];
}

/** The value once the page has dealt with the input so far. @type {(expression: string) => Promise<any>} */
async function evaluate(expression) {
  const settled = `new Promise((done) => requestAnimationFrame(() => setTimeout(done))).then(() => ${expression})`;
  const reply = await send("Runtime.evaluate", { expression: settled, awaitPromise: true, returnByValue: true });
  if (reply.exceptionDetails) throw new Error(`${expression}: ${reply.exceptionDetails.exception.description}`);
  return reply.result.value;
}

/** @type {(step: Step) => Promise<unknown[]>} */
async function take({ open, hover, click, texts, read }) {
  if (open)
    await Promise.all([once(chromium, "Page.loadEventFired"), send("Page.navigate", { url: pathToFileURL(open) })]);
  if (hover || click) {
    const point = await evaluate(`{
      const target = document.querySelector(${JSON.stringify(hover ?? click)});
      target.scrollIntoView({ block: "center" });
      const { left, top, height } = target.getBoundingClientRect();
      return { x: left + 3, y: top + height / 2 };
    }`);
    for (const type of click ? ["mouseMoved", "mousePressed", "mouseReleased"] : ["mouseMoved"]) {
      await send("Input.dispatchMouseEvent", {
        type,
        ...point,
        button: type === "mouseMoved" ? "none" : "left",
        clickCount: 1,
      });
    }
  }
  if (texts)
    return [await evaluate(`[...document.querySelectorAll(${JSON.stringify(texts)})].map((it) => it.textContent)`)];
  return read ? [await evaluate(read)] : [];
}

async function main() {
  const { targetId } = await send("Target.createTarget", { url: "about:blank" });
  ({ sessionId } = await send("Target.attachToTarget", { targetId, flatten: true }));
  for (const domain of ["Page", "Runtime", "Network", "Log"]) await send(`${domain}.enable`);
  const values = [];
  for (const step of JSON.parse(steps)) values.push(...(await take(step)));
  if (faults.length) throw new Error(JSON.stringify(faults));
  console.log(JSON.stringify(values));
}

main().finally(() => chromium.kill());
