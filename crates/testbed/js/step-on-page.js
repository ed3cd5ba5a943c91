// An expression for the browser: what a report shows of its present step. `browser.rs` makes the same of a trace.
/* global document */
(() => {
  /** @type {(selector: string, root?: ParentNode) => any} */
  const one = (selector, root = document) => root.querySelector(selector);
  const closed = ".step-state [aria-expanded=false] .twist";
  while (one(closed)) one(closed).click();
  /** @type {(part: string) => unknown[]} */
  const rows = (part) =>
    [...document.querySelectorAll(`.${part} .variable`)].map((row) => [
      Number(row.ariaLevel),
      one(".name", row).textContent,
      one(".type", row).textContent,
      one(".state", row)?.textContent ?? "live",
      one(".value", row)?.textContent ?? null,
    ]);
  return {
    kind: one(".stepped").dataset.kind,
    function: one(".frames [aria-current=true] .name").textContent,
    file: one(".debugger select").value,
    line: Number(one(".current .n").textContent),
    column: Number(one(".current .lit").dataset.column),
    depth: document.querySelectorAll(".frames .moment").length - 1,
    cost: Number(one(".position small").textContent.replace(/\D/g, "")),
    variables: rows("locals"),
    globals: rows("globals"),
  };
})();
