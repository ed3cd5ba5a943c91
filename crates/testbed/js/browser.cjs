// Drives headless Chromium over its DevTools pipe. The argument is a folder for its profile, standard input is a JSON
// list of steps, and what they read is printed.
"use strict";

const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const { pathToFileURL } = require("node:url");

/**
 * @typedef {object} Step
 * @property {[width: number, height: number]} [size] The size of the window from now on.
 * @property {string} [open] A file to load.
 * @property {string} [at] The address within that file, after its `#`.
 * @property {"back" | "reload"} [history] A button of the browser.
 * @property {string} [hover] A selector of what to move the mouse to.
 * @property {string} [click] A selector of what to click.
 * @property {number} [along] Where in its width, from 0 to 1. Without it, at its start.
 * @property {string} [keys] Keys to press, with spaces between them.
 * @property {number} [rest] For how many milliseconds to do nothing then.
 * @property {string} [screenshot] A PNG file to write.
 * @property {string} [texts] A selector whose matches' texts are read.
 * @property {string} [seen] A selector, of which it reads whether some match is on the screen, with nothing over it.
 * @property {string} [read] An expression whose value is read.
 * @property {boolean} [timed] Whether it also reads the milliseconds of CPU time that it took the page's main thread.
 */

const profile = process.argv[2];
const flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update";
const options = [...flags.split(" "), "disable-sync", "remote-debugging-pipe"];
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

/** An expression that waits until the page, which inflates its packs by itself, has drawn what it was last asked for. */
const SETTLED = `(async () => {
  const isBusy = () => document.getElementById("data") && document.querySelector("main")?.ariaBusy !== "false";
  const deadline = performance.now() + 30000;
  do await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  while (isBusy() && performance.now() < deadline);
})()`;

/** The value once the page has dealt with the input so far. @type {(expression: string) => Promise<any>} */
async function evaluate(expression) {
  await send("Runtime.evaluate", { expression: SETTLED, awaitPromise: true });
  const reply = await send("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true });
  if (reply.exceptionDetails) throw new Error(`${expression}: ${reply.exceptionDetails.exception.description}`);
  return reply.result.value;
}

/** @type {(method: string, params?: object) => Promise<unknown>} */
const load = (method, params) => Promise.all([once(chromium, "Page.loadEventFired"), send(method, params)]);

/** @type {(selector: string, along: number, clicks: boolean) => Promise<void>} */
async function useMouse(selector, along, clicks) {
  const point = await evaluate(`{
    const target = [...document.querySelectorAll(${JSON.stringify(selector)})].find((it) => it.checkVisibility());
    target.scrollIntoView({ block: "nearest" });
    const { left, top, width, height } = target.getBoundingClientRect();
    ({ x: left + Math.max(Math.min(8, width / 2), width * ${along}), y: top + height / 2 });
  }`);
  await send("Input.dispatchMouseEvent", { type: "mouseMoved", ...point });
  for (const type of clicks ? ["mousePressed", "mouseReleased"] : []) {
    await send("Input.dispatchMouseEvent", { type, ...point, button: "left", clickCount: 1 });
  }
}

/** The browser acts on these by their codes. @type {Record<string, number>} */
const KEY_CODES = { Tab: 9, Enter: 13, Escape: 27, ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40 };

/** @type {(key: string) => Promise<void>} */
async function press(key) {
  await evaluate("0");
  const text = key === "Enter" ? "\r" : key.length === 1 ? key : undefined;
  for (const type of ["keyDown", "keyUp"]) {
    await send("Input.dispatchKeyEvent", { type, key, text, windowsVirtualKeyCode: KEY_CODES[key] });
  }
}

/** @type {(selector: string) => string} */
const isSeen = (selector) => `[...document.querySelectorAll(${JSON.stringify(selector)})].some((target) => {
  const { left, top, bottom, width } = target.getBoundingClientRect();
  const x = Math.max(left, 0) + Math.min(8, width / 2);
  return width > 0 && [top + 3, bottom - 3].every((y) => target.contains(document.elementFromPoint(x, y)));
})`;

/** @type {(step: Step) => Promise<unknown[]>} */
async function take({ size, open, at, history, hover, click, along = 0, keys, rest, screenshot, texts, seen, read }) {
  if (size) {
    const [width, height] = size;
    await send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: false });
  }
  if (open) {
    // Another address in the same file would not load it again.
    await load("Page.navigate", { url: "about:blank" });
    await load("Page.navigate", { url: `${pathToFileURL(open)}${at ? `#${at}` : ""}` });
  }
  if (history === "reload") await load("Page.reload");
  if (history === "back") await evaluate("new Promise((done) => { onpopstate = () => done(); history.back(); })");
  const pointed = hover ?? click;
  if (pointed) await useMouse(pointed, along, Boolean(click));
  for (const key of keys?.split(" ") ?? []) await press(key);
  if (rest) await evaluate(`new Promise((done) => setTimeout(done, ${rest}))`);
  if (screenshot) {
    await evaluate("0");
    fs.writeFileSync(screenshot, (await send("Page.captureScreenshot")).data, "base64");
  }
  if (texts) {
    const shown = `[...document.querySelectorAll(${JSON.stringify(texts)})].filter((it) => !it.closest("[hidden]"))`;
    return [await evaluate(`${shown}.map((it) => it.textContent)`)];
  }
  const expression = seen ? isSeen(seen) : read;
  return expression ? [await evaluate(expression)] : [];
}

/** @type {(step: Step) => Promise<unknown[]>} */
async function takeTimed(step) {
  await send("Performance.enable", { timeDomain: "threadTicks" });
  const values = await take(step);
  /** @type {{metrics: {name: string, value: number}[]}} */
  const { metrics } = await send("Performance.getMetrics");
  await send("Performance.disable");
  return [[...values, 1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN)]];
}

async function main() {
  const { targetId } = await send("Target.createTarget", { url: "about:blank" });
  ({ sessionId } = await send("Target.attachToTarget", { targetId, flatten: true }));
  for (const domain of ["Page", "Runtime", "Network", "Log"]) await send(`${domain}.enable`);
  await take({ size: [1440, 900] });
  const values = [];
  for (const step of JSON.parse(fs.readFileSync(0, "utf8")))
    values.push(...(await (step.timed ? takeTimed : take)(step)));
  if (faults.length) throw new Error("the page is at fault");
  console.log(JSON.stringify(values));
}

main()
  .catch((error) => {
    console.error(error, JSON.stringify(faults));
    process.exitCode = 1;
  })
  .finally(() => chromium.kill());
