// An answer's program, to edit and run. What comes out has passed no check, and says so.

import { runProgram, storedTables } from "./api.js";
import { announce, button, element, fill } from "./dom.js";
import { plainText } from "./figures.js";
import { reporting } from "./problems.js";
import { citedRanges, resultView } from "./result.js";
import { badge } from "./status.js";

const MOST_NAMES = 200;
// The service writes a program's labels under this line, and there may be thousands.
const LABELS_HEADING = "\n\n# The labels that label_texts gives.";

/** `onCells` gets the evidence of the result on show, or null when there is none. */
export function codeEditor(program, tables, view, onCells) {
  const end = program.code.indexOf(LABELS_HEADING);
  const [original, labels] =
    end < 0 ? [program.code, ""] : [program.code.slice(0, end), program.code.slice(end)];
  let edits = 0;
  const code = element("textarea", {
    class: "code",
    "aria-label": "Code",
    spellcheck: "false",
    autocapitalize: "off",
  });
  const output = element("div", { class: "run" });
  const runButton = button("Run", run, { title: "Ctrl+Enter" });
  const resetButton = button("Undo my edits", reset, { class: "link", hidden: true });
  code.value = original;
  code.rows = Math.min(original.split("\n").length + 2, 14);
  code.addEventListener("input", changed);
  code.addEventListener(
    "keydown",
    ({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && run(),
  );

  async function run() {
    if (runButton.ariaDisabled) return;
    runButton.ariaDisabled = "true";
    const label = code.value === original ? "Run again, without checks" : "Your edit: not verified";
    const editsBefore = edits;
    try {
      const result = await runProgram(tables, { language: program.language, code: code.value + labels });
      if (edits !== editsBefore) return;
      const warnings = result.warnings.map(({ message }) =>
        element("p", { class: "notice caution" }, message),
      );
      fill(output, badge("edited", label), resultView(result), warnings, citedRanges(result.evidence, view));
      announce(`${label}: ${plainText(result.value).slice(0, 300)}`);
      onCells(result.evidence);
    } catch (error) {
      fill(output, element("p", { class: "notice fault", role: "alert" }, error.message));
      onCells(null);
    } finally {
      runButton.ariaDisabled = null;
      output.scrollIntoView({ block: "nearest" });
    }
  }

  function reset() {
    code.value = original;
    code.focus();
    changed();
  }

  /** A result must not stand under code that didn't give it. */
  function changed() {
    edits += 1;
    resetButton.hidden = code.value === original;
    if (!output.firstChild) return;
    fill(output);
    onCells(null);
  }

  const names = element("ul", { class: "names hint", "aria-label": "Columns", hidden: true });
  const showNames = async () => {
    fill(names, namesInCode(tables, await storedTables(tables.map(firstStored))));
    names.hidden = false;
  };
  code.addEventListener("focus", () => reporting(showNames), { once: true });
  const buttons = element("p", { class: "buttons" }, runButton, resetButton);
  const leftOut = labels
    ? element("p", { class: "hint" }, "Its labels are left out here. Run still uses them.")
    : null;
  return element("div", { class: "editor" }, code, leftOut, buttons, names, output);
}

/** Tables that were read as one have the same columns. */
const firstStored = ({ id, stacked }) => stacked[0] ?? id;

function namesInCode(references, tables) {
  const line = (reference, index) => {
    const columns = tables.find((table) => table.id === firstStored(reference))?.columns ?? [];
    const names = columns.slice(0, MOST_NAMES).map((column) => JSON.stringify(column.name));
    const more = columns.length > MOST_NAMES ? ", …" : "";
    return element(
      "li",
      {},
      element("b", {}, index ? reference.name : "df, totals"),
      `: ${names.join(", ")}${more}`,
    );
  };
  return references.map(line);
}
