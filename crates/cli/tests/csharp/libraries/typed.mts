import { load, recording } from "./build/Kinds.mjs";

const imports = {
  env: { scale: (value: number, by: bigint) => value * Number(by) },
  host: { text: { ask: (question: string) => question } },
};
const api = await load({ imports, record: true });
export const results: [bigint, Uint8Array, string | null, Uint8Array] = [
  api.Kinds.Echo.Long(1n),
  api.Kinds.Echo.Bytes([1]),
  api.Kinds.Echo.MaybeText(null),
  recording(api),
];

// @ts-expect-error It needs its imports.
await load();
// @ts-expect-error The string is not nullable.
api.Kinds.Echo.Text(null);
