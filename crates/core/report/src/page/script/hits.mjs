// What a run did on each line of a file, and where the gaps in its coverage are.

import { files, listedFiles } from "./data.mjs";
import { figure } from "./format.mjs";

/** @import { Decision, SourceFile } from "./types.mjs" */
/**
 * @typedef {object} LineFacts
 * @property {number | null | undefined} hits Null if that is not known, and absent for a line that is not counted.
 * @property {"hit" | "partial" | "missed" | "unplaced" | "unobserved" | ""} status
 * @property {number[]} tests
 * @property {Decision[]} decisions
 * @property {number} own
 * @property {number} overhead
 * @property {number} total
 */

/** The greatest own cost of any line, so that the same heat means the same cost in every file. */
export const dearestLine = files.flatMap((file) => file.costs).reduce((most, cost) => Math.max(most, cost[1]), 1);

/** @type {(file: SourceFile) => number} */
export const costOfFile = (file) => file.costs.reduce((sum, cost) => sum + cost[1], 0);

/** @type {(facts: LineFacts) => string} */
export const hitsText = ({ hits }) => (hits === undefined ? "" : hits === null ? "?" : figure(hits));

/** For the lines that have hits or a cost. @type {(file: SourceFile) => Map<number, LineFacts>} */
export function factsByLine(file) {
  /** @type {Map<number, LineFacts>} */
  const lines = new Map();
  /** @type {(line: number) => LineFacts} */
  const at = (line) => {
    /** @type {LineFacts} */
    const facts = lines.get(line) ?? {
      hits: undefined,
      status: "",
      tests: [],
      decisions: [],
      own: 0,
      overhead: 0,
      total: 0,
    };
    lines.set(line, facts);
    return facts;
  };
  for (const { line, hits, tests } of file.lines)
    Object.assign(at(line), { hits, tests, status: hits ? "hit" : "missed" });
  for (const line of file.unplaced_lines) Object.assign(at(line), { hits: null, status: "unplaced" });
  for (const line of file.unobserved_lines) Object.assign(at(line), { hits: null, status: "unobserved" });
  for (const [line, own, overhead, total] of file.costs) Object.assign(at(line), { own, overhead, total });
  for (const decision of file.decisions) {
    const facts = at(decision.line);
    facts.decisions.push(decision);
    if (facts.status === "hit" && decision.arms.some(([, hits]) => !hits)) facts.status = "partial";
  }
  return lines;
}

/**
 * The first line of each stretch that never ran, and each line with an arm that was never taken, in all files.
 * @type {() => {file: SourceFile, line: number}[]}
 */
export function coverageGaps() {
  const gaps = [];
  for (const file of listedFiles) {
    const counted = [...factsByLine(file)].filter(([, { status }]) => status).sort(([a], [b]) => a - b);
    for (const [index, [line, { status }]] of counted.entries()) {
      const startsStretch = status === "missed" && counted[index - 1]?.[1].status !== "missed";
      if (startsStretch || status === "partial") gaps.push({ file, line });
    }
  }
  return gaps;
}
