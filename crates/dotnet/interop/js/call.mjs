// One call of an export.

/** @import { Crossing } from "./values.mjs" */

/** What one call of an export has in progress. */
export class Call {
  /** How many of `incoming` the module has taken. */
  taken = 0;
  /**
   * What the module has given: the arguments of an import, or at last the result. A block is a view of the
   * module's memory, which is read before the module runs on.
   * @type {unknown[]}
   */
  given = [];
  /**
   * The exception that is leaving the export, and then those inside it.
   * @type {Error[]}
   */
  errors = [];
  /**
   * What an import threw last.
   * @type {{thrown: unknown, message: string} | undefined}
   */
  passing;
  /** Whether the module waits for an import, which alone may call it again. */
  isInImport = false;

  /** @param {Crossing[]} incoming the arguments, and later the answer of each import */
  constructor(incoming) {
    this.incoming = incoming;
  }
}

/** What an export throws. An import's own error gets through as itself. @param {Call} call */
export function escaped({ errors: [error], passing }) {
  const isImports = error.name === "System.Runtime.InteropServices.JavaScript.JSException";
  return isImports && error.message === passing?.message ? passing.thrown : error;
}
