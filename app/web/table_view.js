// The left half of the page: one of the open tables as it was read, with an answer's cells marked.

import { columnNumber, parseAddress, parseRange, typedAddress } from "./addresses.js";
import { fetchGrid, storedTables } from "./api.js";
import { announce, byId, element, fill, titleOf } from "./dom.js";
import { Grid, isRough } from "./grid.js";
import { Problem, reporting } from "./problems.js";

const PAGE_ROWS = 100;
const ROWS_ABOVE_A_CITED_CELL = 10;
const TOP = { row: 1, column: "A" };
const TURNS = { previous_row: "row", next_row: "row", previous_column: "column", next_column: "column" };

/** Fires `tables` when it is given others. */
export class TableView extends EventTarget {
  tables = [];
  /** The one in view. An answer may cite one that is not among `tables`, such as an earlier reading. */
  table = null;
  /** The one that the user last chose or added, whatever an answer has brought into view since. */
  chosen = null;
  #evidence = [];
  #place = TOP;
  #page = null;
  #grid = null;
  #loading = new AbortController();
  #onTable;

  /** `onTable` is called whenever another table comes into view. */
  constructor(onTable) {
    super();
    this.#onTable = onTable;
    const [choice, pager] = [byId("tables"), byId("pager")];
    choice.addEventListener("change", async () => {
      const wanted = choice.value;
      await reporting(async () => {
        await this.#load(await this.find(wanted), TOP);
        this.chosen = this.table;
      });
      // If it failed to load, the list must go on naming the table in view.
      if (choice.value === wanted) choice.value = this.table.id;
    });
    for (const [turn, axis] of Object.entries(TURNS)) {
      pager.elements[turn].addEventListener("click", () => reporting(() => this.#turn(turn, axis)));
    }
    pager.addEventListener("submit", (event) => {
      event.preventDefault();
      reporting(() => this.#goTo(typedAddress(pager.elements.place.value)));
    });
  }

  async show(tables, first = tables[0]) {
    [this.tables, this.chosen, this.#evidence] = [tables, first, []];
    this.dispatchEvent(new Event("tables"));
    await this.#load(first, TOP);
  }

  /** Makes it the chosen one, if it is open. */
  prefer(id) {
    this.chosen = this.tables.find((table) => table.id === id) ?? this.chosen;
  }

  /** What the user calls an answer's table. A program that was run on July's table still calls it "june". */
  nameOf({ id, name, stacked = [] }) {
    const named = (wanted) => [...this.tables, this.table].find((table) => table?.id === wanted)?.name;
    const names = (stacked.length ? stacked : [id]).map(named);
    return names.every(Boolean) ? names.join(" + ") : name;
  }

  async find(id) {
    const known = [...this.tables, this.table].find((table) => table?.id === id);
    const [table] = known ? [known] : await storedTables([id]);
    if (!table) throw new Problem({ code: "not_found" });
    return table;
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
    const [table, range] = [await this.find(id), parseRange(text)];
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
    if (!text) throw new Error("Go to takes a row such as 50,000, or a cell such as C500.");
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
    if (!isAnother) return;
    this.#showChoice();
    this.#onTable(table);
  }

  #showChoice() {
    const option = (table, label = titleOf(table)) =>
      element("option", { value: table.id, selected: table === this.table }, label);
    const visitor =
      !this.tables.includes(this.table) && option(this.table, `${this.table.name} (cited by the answer)`);
    fill(
      byId("tables"),
      this.tables.map((table) => option(table)),
      visitor,
    );
    byId("tables-choice").hidden = byId("tables").length < 2;
  }

  #highlight() {
    const own = this.#evidence.filter(({ table }) => table === this.table.id);
    this.#grid.highlight(own);
    byId("legend").hidden = !own.length;
    byId("rough-legend").hidden = !own.some(isRough);
  }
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
