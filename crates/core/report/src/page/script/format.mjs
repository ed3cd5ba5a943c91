// Numbers, money and names as text.

import { run } from "./data.mjs";

const GROUPED = new Intl.NumberFormat("en-US");

/** @type {(value: number | bigint) => string} */
export const figure = (value) => GROUPED.format(value);

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Rounded down, so that 100% means all. @type {(part: number, whole: number) => string} */
export const share = (part, whole) => (whole ? `${Math.floor((1000 * part) / whole) / 10}%` : "–");

/** @type {(cost: number) => string} */
export const costText = (cost) => `${figure(cost)} ${run?.unit}`;

/** `1.500000000`, for a column in which the points line up. @type {(amount: string | bigint) => string} */
export function allDigits(amount) {
  const [, decimals] = run?.currency ?? ["", 0];
  const signed = BigInt(amount);
  const [size, whole] = [signed < 0n ? -signed : signed, 10n ** BigInt(decimals)];
  return `${signed < 0n ? "−" : ""}${figure(size / whole)}.${String(size % whole).padStart(decimals, "0")}`;
}

/** `1.5 TON`, exact to the last digit. @type {(amount: string | bigint) => string} */
export const amountText = (amount) => `${allDigits(amount).replace(/\.?0*$/, "")} ${run?.currency?.[0] ?? ""}`;

/** @type {(path: string) => string} */
export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

/** Control characters could hide text or, as with direction overrides, reorder it. @type {(text: string) => string} */
export const visible = (text) => text.replace(/(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
