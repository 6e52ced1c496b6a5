// The words around the grid: a table's title, its source, the guesses made in reading it, and its notes.

import { withControls } from "./advice.js";
import { button, byId, counted, element, fill } from "./dom.js";

const LONG_CAPTION = 90;

/** `correct(chosen)` reads it again, and `readSheet(name)` reads another sheet. Either may be missing. */
export function showDescription(table, correct, readSheet) {
  const { name, caption, source, row_count, row_header_columns, columns, warnings, notes } = table;
  byId("caption").textContent = byId("caption").title = caption || name;
  byId("caption").classList.toggle("long", caption?.length > LONG_CAPTION);
  // Sections are columns to a program, but rows in the grid.
  const width = row_header_columns + columns.filter(({ role }) => role !== "label").length;
  const size = `${counted(row_count, "data row")} × ${counted(width, "column")}`;
  byId("facts").textContent = [source.file, source.sheet, source.range, size].filter(Boolean).join(" · ");
  fill(
    byId("warnings"),
    warnings.map(({ message }) => element("li", { class: "notice caution" }, withControls(message, correct))),
    unread(source, readSheet).map((parts) => element("li", { class: "notice", dir: "auto" }, parts)),
  );
  fill(
    byId("notes"),
    notes.map((note) => element("li", { dir: "auto" }, note)),
  );
}

function unread({ hidden_sheets = [], skipped_files = [] }, readSheet) {
  const offer = (sheet) => {
    const read = ({ target }) => {
      target.disabled = true;
      readSheet(sheet);
    };
    return [" ", button(`Read “${sheet}”`, read, { class: "small" })];
  };
  const hidden = hidden_sheets.length && [
    `Hidden sheets are not read unless you ask: ${hidden_sheets.join(", ")}.`,
    ...(readSheet ? hidden_sheets.flatMap(offer) : []),
  ];
  const skipped = skipped_files.length && `Skipped in the zip:\n${skipped_files.join("\n")}`;
  return [hidden, skipped].filter(Boolean);
}
