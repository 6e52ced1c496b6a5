// A computed value with its parts, its chart, its download and the ranges that it cites.

import { chartView } from "./chart.js";
import { button, counted, element, simpleTable } from "./dom.js";
import { ownDownloads } from "./downloads.js";
import { columnTexts, isNumber, plainText } from "./figures.js";
import { isRough } from "./grid.js";
import { reporting } from "./problems.js";

const MOST_ROWS = 200;
const MOST_COLUMNS = 50;
const MOST_RANGES = 8;
const LONG_TEXT = 40;

/**
 * For an Answer, an alternative or a Run. Only the first two come with `text`.
 * `downloads(table, partName)` gives the links under a table.
 */
export function resultView(result, { qualifier, downloads = ownDownloads } = {}) {
  const { value, parts, chart, truncated, row_count } = result;
  // The line under the table then gives the whole count.
  const isCutSaid = row_count > (value?.rows ?? value)?.length;
  return element(
    "div",
    { class: "result" },
    qualifier && element("p", { class: "qualifier" }, qualifier),
    parts?.length ? partsView(result, downloads) : valueView(result, downloads),
    truncated &&
      !isCutSaid &&
      element("p", { class: "notice caution" }, "The value was cut to the size limit."),
    chart && chartView(chart),
  );
}

function valueView(result, downloads) {
  const table = asTable(result);
  if (table) return tableView(table, "Value", downloads(table));
  const words = result.text ?? plainText(result.value, result.unit);
  const attributes = { class: words.length > LONG_TEXT ? "words long" : "words", dir: "auto" };
  return element("p", { ...attributes, title: exactly(result.value) }, words);
}

function partsView({ parts, row_count, column_units }, downloads) {
  const main = parts.find(({ type }) => ["list", "table"].includes(type));
  const item = (part) => {
    const table = asTable(part === main ? { ...part, row_count, column_units } : part);
    const shown = table
      ? element("dd", {}, tableView(table, part.name, downloads(table, part.name)))
      : element(
          "dd",
          { dir: "auto", title: exactly(part.value) },
          plainText(part.value, part.unit, part.name),
        );
    return element("div", { class: table && "block" }, element("dt", { dir: "auto" }, part.name), shown);
  };
  return [
    element("dl", { class: "parts" }, parts.map(item)),
    !main &&
      element(
        "p",
        { class: "hint" },
        counted(parts.length, "part"),
        downloads({
          columns: parts.map(({ name }) => name),
          rows: [parts.map((part) => part.value)],
          units: parts.map(({ unit }) => unit),
        }),
      ),
  ];
}

/** What is shown may be rounded. */
const exactly = (value) => isNumber(value) && String(value);

function asTable({ value, unit, row_count, column_units }) {
  if (value?.rows) return { ...value, units: column_units ?? [], count: row_count ?? value.rows.length };
  if (!Array.isArray(value) || value.length < 2) return null;
  return {
    columns: ["value"],
    rows: value.map((item) => [item]),
    units: [unit],
    count: row_count ?? value.length,
  };
}

function tableView({ columns, rows, units, count }, label, links) {
  const [names, shown] = [columns.slice(0, MOST_COLUMNS), rows.slice(0, MOST_ROWS)];
  const kinds = names.map((_, at) => shown.some((row) => isNumber(row[at])) && "figure");
  const texts = names.map((name, at) =>
    columnTexts(
      shown.map((row) => row[at]),
      units[at],
      name,
    ),
  );
  const table = simpleTable(
    names,
    shown.map((_, row) => texts.map((column) => column[row])),
    (at, row) => ({ class: kinds[at], title: exactly(shown[row]?.[at]) }),
  );
  const size = [
    count > shown.length ? `Showing ${shown.length} of ${counted(count, "row")}` : counted(count, "row"),
    columns.length > names.length && `${names.length} of ${counted(columns.length, "column")}`,
  ];
  return [
    element("div", { class: "values", tabindex: 0, role: "region", "aria-label": label }, table),
    element("p", { class: "hint" }, size.filter(Boolean).join(", "), links),
  ];
}

/** Each range is a button that leads to it in the grid. */
export function citedRanges(evidence, view) {
  if (!evidence.length) return null;
  const hasManyTables = view.tables.length > 1;
  const chip = (item) => {
    const visit = () => reporting(() => view.visit(evidence, item));
    const place = item.page ? `${item.range}, page ${item.page}` : item.range;
    const label = hasManyTables
      ? `${view.nameOf({ id: item.table, name: item.table_name })} ${place}`
      : place;
    const title = `${item.role === "value" ? "Values used" : "Chose the rows"}: ${item.columns.join(", ")}`;
    if (!isRough(item)) return button(label, visit, { class: `chip ${item.role}`, title });
    return button(`somewhere in ${label}`, visit, { class: `chip ${item.role} rough`, title });
  };
  const chips = evidence.map(chip);
  const showAll = () => {
    more.replaceWith(...chips.slice(MOST_RANGES));
    chips[MOST_RANGES].focus();
  };
  const more = button(`${chips.length - MOST_RANGES} more`, showAll, { class: "link" });
  return element(
    "p",
    { class: "cited" },
    element("span", { class: "hint" }, "From"),
    chips.slice(0, MOST_RANGES),
    chips.length > MOST_RANGES && more,
  );
}
