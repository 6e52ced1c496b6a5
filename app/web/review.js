// The rows behind an answer, to go through: those that it cites, and those that a model labelled.

import { fetchEvidence, fetchLabels } from "./api.js";
import { button, counted, element, fold, simpleTable } from "./dom.js";
import { PAGE_ROWS, pagedRows } from "./paged_rows.js";
import { reporting } from "./problems.js";

const MOST_COLUMNS = 30;

export function citedRows({ id, evidence }, view) {
  if (!evidence.length) return null;
  const note = element(
    "p",
    { class: "hint", hidden: true },
    "The rows that mattered are somewhere among these.",
  );
  const tableOf = ({ rows, traced }) => {
    note.hidden = traced;
    const marks = rows.flatMap(({ table, cells }) =>
      cells.map(({ address, role }) => ({ table, range: address, role })),
    );
    // A rough range would also mark the rows between these.
    const all = [...evidence.filter(({ precision }) => precision === "cell"), ...marks];
    const byTable = Map.groupBy(rows, ({ table }) => table);
    return [...byTable.values()].map((own) => rowsOfOneTable(own, all, view));
  };
  const rows = pagedRows("Cited rows", (cursor) => fetchEvidence(id, { limit: PAGE_ROWS, cursor }), tableOf);
  return rows.startWith(fold("Cited rows", note, rows.element));
}

function rowsOfOneTable(rows, marks, view) {
  const columns = [...new Set(rows.flatMap(({ cells }) => cells.map(({ column }) => column)))].slice(
    0,
    MOST_COLUMNS,
  );
  const labelsOf = (cells) =>
    cells[0]?.labels.filter((label) => !cells.some(({ text }) => text === label)) ?? [];
  const isLabelled = rows.some(({ cells }) => labelsOf(cells).length);
  const line = ({ table, row, cells }) => {
    const { address } = cells.find(({ role }) => role === "value") ?? cells[0] ?? { address: `A${row}` };
    const visit = () => reporting(() => view.visit(marks, { table, range: address }));
    return [
      button(String(row), visit, { class: "chip", "aria-label": `Go to row ${row}` }),
      ...(isLabelled ? [labelsOf(cells).join(" › ")] : []),
      ...columns.map((name) => cells.find(({ column }) => column === name)?.text),
    ];
  };
  const [{ table: id, table_name: name }] = rows;
  const corner = view.tables.length > 1 ? `Row of ${view.nameOf({ id, name })}` : "Row";
  return simpleTable([corner, ...(isLabelled ? [""] : []), ...columns], rows.map(line));
}

export function labelledRows({ id, labellings }, view) {
  if (!labellings.length) return null;
  const names = new Set(labellings.flatMap(({ counts }) => counts.map(({ label }) => label)));
  const choice = element(
    "select",
    { onchange: () => rows.start() },
    element("option", { value: "" }, "All"),
    [...names].map((label) => element("option", { value: label }, label)),
  );
  const hasMany = labellings.length > 1;
  const line = ({ instruction, address, table, text, label }) => {
    const mark = { table, range: address, role: "condition" };
    const visit = () => reporting(() => view.visit([mark]));
    const place =
      address && table && button(address, visit, { class: "chip", "aria-label": `Go to ${address}` });
    return [place, label, text, ...(hasMany ? [instruction] : [])];
  };
  const rows = pagedRows(
    "Labelled rows",
    (cursor) => fetchLabels(id, { limit: PAGE_ROWS, cursor, label: choice.value }),
    (page) => simpleTable(["Cell", "Label", "Text", ...(hasMany ? ["Asked"] : [])], page.rows.map(line)),
  );
  const filter = element("label", { class: "field" }, "Label", choice);
  return element(
    "div",
    { class: "labelled-texts" },
    labellings.map(summary),
    rows.startWith(fold("Review the labels", filter, rows.element)),
  );
}

function summary({ instruction, column, text_count, counts }) {
  const texts = `${counted(text_count, "different text")}${column ? ` of ${column}` : ""}`;
  const tally = counts.map(({ label, rows }) => `${label}: ${counted(rows, "row")}`).join(" · ");
  return element(
    "p",
    { class: "hint" },
    `A model labelled ${texts}: `,
    element("q", { dir: "auto" }, instruction),
    element("br"),
    element("b", { dir: "auto" }, tally),
  );
}
