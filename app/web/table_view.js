// The left half of the page: one of an upload's tables as it was read, with an answer's cells marked.

import { columnNumber, parseAddress, parseRange } from "./addresses.js";
import { fetchGrid } from "./api.js";
import { announce, byId, counted, element, fill } from "./dom.js";
import { Grid } from "./grid.js";
import { reporting } from "./problems.js";
import { correctionLink } from "./reading_form.js";

const PAGE_ROWS = 100;
const ROWS_ABOVE_A_CITED_CELL = 10;
const LONG_CAPTION = 90;
const TOP = { row: 1, column: "A" };
const TURNS = { previous_row: "row", next_row: "row", previous_column: "column", next_column: "column" };

export class TableView {
  tables = [];
  table = null;
  #evidence = [];
  #place = TOP;
  #page = null;
  #grid = null;
  #loading = new AbortController();
  #onTable;

  /** `onTable` is called whenever another table comes into view. */
  constructor(onTable) {
    this.#onTable = onTable;
    const [choice, pager] = [byId("tables"), byId("pager")];
    choice.addEventListener("change", async () => {
      const index = choice.selectedIndex;
      await reporting(() => this.#load(this.tables[index], TOP));
      // If it failed to load, the list must go on naming the table in view.
      if (choice.selectedIndex === index) choice.selectedIndex = this.tables.indexOf(this.table);
    });
    for (const [turn, axis] of Object.entries(TURNS)) {
      pager.elements[turn].addEventListener("click", () => reporting(() => this.#turn(turn, axis)));
    }
    pager.addEventListener("submit", (event) => {
      event.preventDefault();
      reporting(() => this.#goTo(pager.elements.place.value.toUpperCase()));
    });
  }

  async show(tables, first = tables[0]) {
    this.tables = tables;
    this.#evidence = [];
    fill(
      byId("tables"),
      tables.map((table) => element("option", {}, titleInList(table))),
    );
    byId("tables-choice").hidden = tables.length < 2;
    await this.#load(first, TOP);
  }

  /** Marks these cells in place of any others, and brings the first of them into view. */
  async cite(evidence) {
    this.#evidence = evidence;
    this.#highlight();
    if (evidence.length) await this.#reveal(evidence[0]);
  }

  /** As `cite`, and takes the user there. */
  async visit(evidence, item = evidence[0]) {
    this.#evidence = evidence;
    this.#highlight();
    if (item) (await this.#reveal(item))?.focus();
  }

  async #reveal({ table: id, range: text }) {
    const [table, range] = [this.tables.find((known) => known.id === id), parseRange(text)];
    if (!table) return null;
    if (table !== this.table || !this.#grid.find(range)) {
      const isInFirstPage = range.first.row < PAGE_ROWS;
      const isInView = table === this.table && this.#hasColumn(range.first.column);
      const row = isInFirstPage ? 1 : range.first.row - ROWS_ABOVE_A_CITED_CELL;
      await this.#load(table, { row, column: isInView ? this.#place.column : "A" });
      if (!this.#hasColumn(range.first.column)) await this.#load(table, { row, column: range.first.letters });
    }
    const cell = this.#grid.find(range);
    if (cell) centre(cell);
    return cell;
  }

  #hasColumn(column) {
    const { columns, previous_column, next_column } = this.#page;
    const isPastStart = !previous_column || column >= columnNumber(this.#place.column);
    const isLabel = columns.some(({ letter }) => columnNumber(letter) === column);
    return isLabel || (isPastStart && (!next_column || column < columnNumber(next_column)));
  }

  async #goTo(text) {
    const { row, letters } = parseAddress(text);
    const range = letters ? text : `${this.#place.column}${row}:ZZZZ${row}`;
    const lastRow = parseRange(this.table.source.range ?? "A1").last.row;
    const cell = row <= lastRow && (await this.#reveal({ table: this.table.id, range }));
    if (!cell) throw new Error(`This table has no ${letters ? "cell" : "row"} ${text} below its header.`);
    cell.focus();
  }

  async #turn(turn, axis) {
    await this.#load(this.table, { ...this.#place, [axis]: this.#page[turn] });
    const { rows, columns } = this.#page;
    announce(`Rows ${rows[0]?.number} to ${rows.at(-1)?.number}, up to column ${columns.at(-1).letter}.`);
  }

  async #load(table, place) {
    this.#loading.abort();
    this.#loading = new AbortController();
    const page = await fetchGrid(table.id, { ...place, limit: PAGE_ROWS }, this.#loading.signal);
    const isAnother = table !== this.table;
    [this.table, this.#place, this.#page] = [table, place, page];
    this.#grid = new Grid(page, table.caption ?? table.name, showCell);
    fill(byId("grid"), this.#grid.element);
    byId("grid").scrollTo(0, 0);
    fill(byId("cell"), "Select a cell to see how it was read.");
    this.#highlight();
    showPager(page);
    byId("tables").selectedIndex = this.tables.indexOf(table);
    if (isAnother) {
      showDescription(table);
      this.#onTable(table);
    }
  }

  #highlight() {
    const own = this.#evidence.filter(({ table }) => table === this.table.id);
    this.#grid.highlight(own);
    byId("legend").hidden = !own.length;
  }
}

function titleInList({ name, caption }) {
  return caption ? `${name}: ${caption}`.slice(0, 100) : name;
}

function showDescription({ name, caption, source, row_count, row_header_columns, columns, warnings, notes }) {
  byId("caption").textContent = byId("caption").title = caption || name;
  byId("caption").classList.toggle("long", caption?.length > LONG_CAPTION);
  // Sections are columns to a program, but rows in the grid.
  const width = row_header_columns + columns.filter(({ role }) => role !== "label").length;
  const size = `${counted(row_count, "data row")} × ${counted(width, "column")}`;
  const facts = [source.file, source.sheet, source.range, size];
  byId("facts").textContent = facts.filter(Boolean).join(" · ");
  fill(byId("warnings"), [...warnings.map(warning), ...unread(source).map(notice)]);
  fill(
    byId("notes"),
    notes.map((note) => element("li", { dir: "auto" }, note)),
  );
}

function unread({ hidden_sheets = [], skipped_files = [] }) {
  const hidden = hidden_sheets.length && `Hidden sheets, read only when named: ${hidden_sheets.join(", ")}`;
  const skipped = skipped_files.length && `Skipped in the zip:\n${skipped_files.join("\n")}`;
  return [hidden, skipped].filter(Boolean);
}

function notice(text) {
  return element("li", { class: "notice", dir: "auto" }, text);
}

function warning({ message }) {
  return element("li", { class: "notice caution" }, message, " ", correctionLink(message));
}

function showCell({ address, text, facts }) {
  const more = facts.map((fact) => element("span", {}, " · ", element("bdi", {}, fact)));
  fill(byId("cell"), element("b", {}, address), " ", element("bdi", {}, text || "(empty)"), more);
}

function showPager(page) {
  const pager = byId("pager");
  const turnsAlong = (axis) => page[`previous_${axis}`] !== null || page[`next_${axis}`] !== null;
  for (const [turn, axis] of Object.entries(TURNS)) {
    pager.elements[turn].disabled = page[turn] === null;
    pager.elements[turn].hidden = !turnsAlong(axis);
  }
  pager.hidden = !turnsAlong("row") && !turnsAlong("column");
}

/** Scrolls the grid alone: on a narrow screen, the page must stay at the answer. */
function centre(cell) {
  const scroller = byId("grid");
  const [frame, box] = [scroller.getBoundingClientRect(), cell.getBoundingClientRect()];
  const top = frame.top + scroller.querySelector("thead").offsetHeight;
  const bottom = frame.top + scroller.clientHeight;
  const isOffCentre =
    box.left < frame.left + frame.width / 2 || box.right > frame.left + scroller.clientWidth;
  scroller.scrollBy({
    top: box.top < top || box.bottom > bottom ? box.top - (top + (bottom - top) / 3) : 0,
    left: isOffCentre && cell.colSpan === 1 ? box.right - frame.left - scroller.clientWidth * 0.85 : 0,
  });
}
