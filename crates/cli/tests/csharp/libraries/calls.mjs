// Calls each kind of export in Kinds.cs, and checks the answers. With an argument, it saves its own recording there.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";

import { load, recording } from "./build/Kinds.mjs";

const refusal = new RangeError("no answer");
let printed = "";
const imports = {
  env: { scale: (/** @type {number} */ value, /** @type {bigint} */ by) => value * Number(by) },
  host: {
    text: {
      prefix: "re: ",
      /** @type {(question: string, round: number) => any} */
      ask(question, round) {
        if (question === "refuse") throw refusal;
        if (question !== "again") return question === "mistype" ? 5 : this.prefix + question;
        assert.throws(() => api.Kinds.State.Wrap(), { message: "outer" });
        return `${api.Kinds.Host.Churn() + round}:`;
      },
    },
  },
};
const api = await load({ imports, record: process.argv.length > 2, print: (text) => (printed += text) });
const { Echo, State, Host, Plain } = api.Kinds;

assert.deepEqual([Echo.Not(true), Echo.Next("я"), Echo.Byte(255), Echo.Short(-32768)], [false, "ѐ", 0, 32767]);
assert.deepEqual([Echo.Int(2 ** 31 - 1), Echo.Float(1), Echo.Double(0)], [-(2 ** 31), Math.fround(1 / 3), -0]);
assert.deepEqual([Echo.Double(NaN), Echo.Maybe(null), Echo.Maybe(-4)], [NaN, null, -8]);
assert.deepEqual([Echo.Long(2n ** 63n - 1n), Echo.Square(-(2 ** 26))], [-(2n ** 63n), 2 ** 52]);
assert.throws(() => Echo.Square(2 ** 27), { name: "System.OverflowException" });
assert.deepEqual([Echo.Text(""), Echo.Text("\uFEFF😀\0\uD800")], ["0", "\uFEFF😀\0\uD8005"]);
assert.equal(Echo.Text("é".repeat(300_000)), `${"é".repeat(300_000)}300000`);
assert.deepEqual([Echo.MaybeText(null), Echo.MaybeText("a")], [null, "A"]);
assert.deepEqual(Echo.Bytes(Buffer.from([9, 1, 2, 3]).subarray(1)), Uint8Array.of(3, 2, 1));
assert.deepEqual([Echo.Bytes([]), Echo.Halves([1, -3])], [new Uint8Array(), Float64Array.of(0.5, -1.5)]);

/** @type {[Function, unknown][]} */
const wrong = [
  [Echo.Not, 1], [Echo.Next, "ab"], [Echo.Byte, 256], [Echo.Int, 1.5], [Echo.Int, "1"], [Echo.Int, undefined],
  [Echo.Double, 1n], [Echo.Long, 1], [Echo.Long, 2n ** 63n], [Echo.Square, 2 ** 53], [Echo.Text, null], [Echo.Text, 5],
  [Echo.Bytes, "abc"], [Echo.Bytes, [256]], [Echo.Bytes, new Int8Array(1)], [Echo.Halves, Array(2)], [Plain.Flip, -1],
];
for (const [method, argument] of wrong) assert.throws(() => method(argument), TypeError, String(argument));
assert.throws(() => Echo.Byte(-1), { message: "Kinds.Echo.Byte: value must be an integer from 0 to 255, but is -1" });

assert.deepEqual([State.Add(1), State.Add(19), State.Share(4)], [101, 120, 30]);
assert.throws(() => State.Share(0), { name: "System.DivideByZeroException", stack: /Kinds\.State\.Share/ });
assert.equal(State.Add(0), 122, "the finally has run both times");
assert.throws(State.Wrap, (/** @type {any} */ error) => String(error.cause) === "System.FormatException: inner");
assert.equal(State.Print("привет"), undefined);
assert.equal(printed, "привет\n");
assert.notEqual(State.Chance(), State.Chance());

assert.deepEqual([Host.AtLeastOne(0.5), Host.Pass("tea")], [1, "re: tea"]);
assert.equal(Host.Guard("refuse"), "caught RangeError: no answer");
assert.match(Host.Guard("mistype"), /^caught TypeError: text\.ask: the result must be a string/);
assert.throws(() => Host.Pass("refuse"), (error) => error === refusal);
assert.equal(Host.Keep(3), "200:0,201:1,202:2");

assert.deepEqual([Plain.Scaled(1.5, 200), Plain.Flip(1)], [301, 2 ** 32 - 2]);
assert.throws(() => Plain.Divide(1, 0), /Unhandled exception. System.DivideByZeroException/);
assert.throws(() => State.Add(1), /Kinds has stopped: load it again/);
assert.equal((await load({ imports })).Kinds.State.Add(1), 101, "another instance has its own fields");
await assert.rejects(load({ imports: { ...imports, env: {} } }), /needs the function scale in imports\["env"\]/);

if (process.argv[2]) writeFileSync(process.argv[2], recording(api));
else assert.throws(() => recording(api), /is not being recorded/);
