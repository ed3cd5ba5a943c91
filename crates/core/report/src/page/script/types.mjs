// The types of what the Rust side writes into the page, and of what the views share. It has no code, and is no part of
// the page. Amounts of money are decimal strings in the currency's smallest unit.

/**
 * @typedef {{covered: number, total: number, unplaced?: number, unobserved?: number}} Ratio
 * @typedef {{lines: Ratio | null, branches: Ratio | null, functions: Ratio}} Summary
 * @typedef {{line: number, column: number, construct: string, arms: [name: string, hits: number][]}} Decision
 * @typedef {[line: number, own: number, overhead: number, total: number]} Cost
 * @typedef {[file: number, line: number, column: number, endLine: number, endColumn: number]} Span
 */

/**
 * @typedef {object} SourceFile See `files.rs`.
 * @property {string} name
 * @property {string} path
 * @property {boolean} library
 * @property {boolean} listing
 * @property {boolean} listed
 * @property {string | null} text
 * @property {Summary | null} summary
 * @property {{line: number, hits: number, tests: number[]}[]} lines
 * @property {{name: string, line: number, hits: number}[]} functions
 * @property {number[]} unplaced_lines
 * @property {string | null} unplaced
 * @property {number[]} unobserved_lines
 * @property {string | null} unobserved
 * @property {Decision[]} decisions
 * @property {Cost[]} costs
 */

/**
 * See `instructions.rs`.
 * @typedef {[name: string, span: Span | null]} Inlined
 * @typedef {[place: number, depth: number, text: string, steps: number, cost: number, variables: string[] | null]} Row
 * @typedef {{name: string, hash: string, files: number[], approximate: boolean, places: Inlined[][],
 *   rows: Row[]}} Program
 */

/**
 * @typedef {{name: string, file: string | null, line: number | null, self: number, total: number}} Declared
 * @typedef {Declared & {library: boolean, calls: number | null}} FunctionCost
 * @typedef {Declared & {depth: number, kind: string}} CallCost
 * @typedef {{contract: string, message: string, count: number, failed: number, min: number, mean: number, max: number,
 *   total: number, fees: {mean: string} | null}} MessageCost
 * @typedef {{file: string, line: number, text: string}} Untested
 * @typedef {{title: string, file: string, name: string | null, occurrence: number, status: "passed" | "failed" | null,
 *   message: string | null, line: number | null}} Test
 */

/**
 * @typedef {object} Figures See `figures.rs`.
 * @property {string} unit
 * @property {[symbol: string, decimals: number] | null} currency
 * @property {number} total
 * @property {number} executions
 * @property {string | null} gap
 * @property {Summary} summary
 * @property {Test[]} tests
 * @property {string[]} reaching
 * @property {(Untested & {error: string | null, exit_code: number | null, held: number | null})[]} unfired_throws
 * @property {(Untested & {arms: string[], others: number})[]} untaken_branches
 * @property {MessageCost[]} messages
 * @property {FunctionCost[]} functions
 * @property {{name: string, cost: number}[]} overhead
 * @property {CallCost[]} calls
 */

/**
 * @typedef {{address: string, name: string | null}} Account
 * @typedef {"ok" | "warning" | "failed" | "unknown"} Status
 */

/**
 * @typedef {object} Execution See `summary.rs`.
 * @property {number} number
 * @property {number} batch
 * @property {number | null} test
 * @property {string | null} stage
 * @property {number} retry
 * @property {number | null} cause
 * @property {number | null} action
 * @property {string} kind
 * @property {string} title
 * @property {string} message
 * @property {string | null} contract
 * @property {number | null} program
 * @property {Account} account
 * @property {Account | null} from
 * @property {string | null} value
 * @property {number | null} cost
 * @property {number | null} exit_code
 * @property {Status} status
 * @property {string | null} problem
 * @property {[change: string, fees: string] | null} money
 * @property {boolean} is_money_unknown
 * @property {"same" | "cost" | "behaviour" | "added" | null} patch
 */

/**
 * As in `run --json`.
 * @typedef {{name: string, type: string, state: string, value: string | null, fields?: Variable[]}} Variable
 * @typedef {{function: string, file: string | null, line: number | null, inlined: boolean, exact: boolean}} Place
 * @typedef {Place & {variables: Variable[], rethrows?: boolean}} BacktraceFrame
 * @typedef {{address: string | null, instruction: string | null, gas: number, stack: string[]}} Executed
 * @typedef {{kind: string, fate: string, undone: boolean, code: number | null, mode: number | null,
 *   value: string | null, available: string | null, to: string | null, message: string | null,
 *   code_hash: string | null}} Action
 */

/**
 * @typedef {object} Run
 * @property {string} stdout
 * @property {string} [stderr]
 * @property {string | null} exit_name
 * @property {string | null} failed_condition
 * @property {BacktraceFrame[]} backtrace
 * @property {BacktraceFrame[][]} [causes]
 * @property {Executed[]} assembly
 * @property {string | null} replay
 * @property {string | null} difference
 * @property {{action: number | null, backtrace: BacktraceFrame[]} | null} action_failure
 * @property {{source: string, backtrace: BacktraceFrame[], action_backtrace: BacktraceFrame[]}[]} alternatives
 * @property {string | null} transaction_hash
 * @property {Record<string, string> | null} fees
 * @property {{before: string, after: string, sent: string, debt: string} | null} balance
 * @property {{path: string, before: string | null, after: string | null}[]} storage_changes
 * @property {boolean} [more_storage_changes]
 * @property {Action[]} actions
 * @property {string | null} bounced_value
 * @property {string | null} account_event
 */

/**
 * See `detail.rs`.
 * @typedef {{is_bounceable: boolean, has_state: boolean, body: Variable | null}} Envelope
 * @typedef {{place: Place, behind: number | null}} Origin
 * @typedef {{flags: string[], asked: string | null, needed: string | null, meaning: string | null,
 *   message: Envelope | null, origin: Origin | null}} ActionDetail
 * @typedef {{run: Run, result: string, names: Record<string, string> | null, message: Envelope | null,
 *   actions: ActionDetail[], assignments: (Origin | null)[], unaffordable_bounce: string | null,
 *   patch: string | null}} Detail
 */

/**
 * See `steps.rs`.
 * @typedef {"entry" | "statement" | "exit" | "throw" | "failure"} StepKind
 * @typedef {{kind: StepKind, behind: number, cost: number, frames: [call: number, frame: number][], globals: number,
 *   more_frames?: number, exception?: string, stack?: [values: number[], depth: number]}} StepRow
 * @typedef {{name: number, span: Span | null, inlined: boolean, exact: boolean, variables: number | null}} FrameRow
 * @typedef {{is_cut: boolean, error: string | null, callers: (number | null)[], steps: StepRow[]}} StepRows
 * @typedef {{texts: string[], values: [number, number, number, number | null, number[]][],
 *   lists: [id: number, value: number][][], frames: FrameRow[], executions: Record<string, StepRows>}} StepTables
 */

/**
 * @typedef {Record<string, string>} State What an address says.
 * @typedef {Node | string | null | false | undefined} Leaf
 * @typedef {Leaf | Leaf[]} Child
 */

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(state: State) => void | Promise<void>} show Makes it what the state says, whatever it showed before.
 * @property {Record<string, (event: KeyboardEvent) => void>} [keys]
 */

export {};
