// Runs an answer's program on other tables, such as next month's file.

import { searchTables } from "./api.js";
import { element, fill, fold, titleOf } from "./dom.js";
import { withoutEarlierReadings } from "./uploads.js";

/** `rerun` is given the new tables, each under the name of the one whose place it takes. */
export function rerunForm(answer, view, rerun) {
  const read = answer.tables.filter(({ used }) => used);
  if (!answer.program || !read.length) return null;
  const choices = read.map(() => element("select", { required: true }));
  const fault = element("p", { class: "notice fault", role: "alert", hidden: true });
  const start = element("button", {}, "Run on it");
  const showingFailure = async (action) => {
    [fault.hidden, start.ariaDisabled] = [true, "true"];
    await action().catch((error) => ([fault.textContent, fault.hidden] = [error.message, false]));
    start.ariaDisabled = null;
  };
  const onsubmit = (event) => {
    event.preventDefault();
    const chosen = read.map(({ name }, at) => ({ id: choices[at].value, name }));
    if (!start.ariaDisabled) showingFailure(() => rerun(chosen.filter(({ id }, at) => id !== read[at].id)));
  };
  const offerTables = async () => {
    const isOpen = ({ id }) => view.tables.some((table) => table.id === id);
    const stored = withoutEarlierReadings(await searchTables("")).filter((table) => !isOpen(table));
    for (const [at, choice] of choices.entries()) {
      const unchanged =
        read.length > 1 ? option(read[at].id, "The same table") : option("", "Choose a table");
      const others = view.tables.filter(({ id }) => id !== read[at].id);
      const earlier = choice.selectedIndex > 0 && choice.value;
      fill(choice, unchanged, group("Open", others), group("Stored", stored));
      if (earlier) choice.value = earlier;
    }
  };
  const field = (table, at) =>
    element("label", { class: "field" }, `In place of ${view.nameOf(table)}`, choices[at]);
  const folded = fold(
    "Run on another table",
    element(
      "p",
      { class: "hint" },
      "The same code runs, with no model, and is checked against the new cells. To use a new file, add it first.",
    ),
    element("form", { class: "buttons rerun", onsubmit }, read.map(field), start),
    fault,
  );
  const refresh = () => folded.open && showingFailure(offerTables);
  folded.addEventListener("toggle", refresh);
  view.addEventListener("tables", refresh);
  return folded;
}

const option = (value, label) => element("option", { value }, label);

function group(label, tables) {
  const options = tables.map((table) => option(table.id, titleOf(table)));
  return tables.length > 0 && element("optgroup", { label }, options);
}
