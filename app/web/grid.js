// One page of a table as an HTML grid: merged cells, highlights, and movement by arrow keys.

import { holds, parseAddress, parseRange } from "./addresses.js";
import { element } from "./dom.js";

const ROW_ROLES = { total: "total row", parent: "row with others under it", section: "section heading" };
const CITED = { value: "value used by the answer", condition: "chose the answer's rows" };
const DEEPEST_INDENT = 6;
const SCREENFUL = 15;

/** The cells that mattered are somewhere in a rough range, among others that didn't. */
export const isRough = ({ precision = "cell" }) => precision !== "cell";

export class Grid {
  /** For each row, what stands in each column. A merged cell is in every place that it covers. */
  #places = [];
  #cells = new Map();
  #tabStop = null;
  #cursor = { row: 0, column: 0 };

  /** `onFocus` is given a description of the cell that the user moves to. */
  constructor(page, label, onFocus) {
    const body = element(
      "tbody",
      {},
      page.rows.map((row) => this.#row(row, page.columns)),
    );
    const attributes = { role: "grid", "aria-label": label, "aria-readonly": "true" };
    this.element = element("table", attributes, head(page), body);
    this.element.classList.toggle("labelled", page.columns[0]?.role === "label");
    this.element.style.setProperty("--digits", String(page.rows.at(-1)?.number ?? 0).length);
    this.element.addEventListener("keydown", (event) => this.#move(event));
    this.element.addEventListener("focusin", ({ target }) => {
      const cell = this.#cells.get(target);
      if (!cell) return;
      if (this.#places[this.#cursor.row][this.#cursor.column] !== target) this.#cursor = cell.corner;
      this.#stopAt(target);
      onFocus(cell.description);
    });
    this.#stopAt(this.#places[0]?.[0]);
  }

  highlight(evidence) {
    const ranges = evidence.map((item) => ({
      role: item.role,
      rough: isRough(item),
      ...parseRange(item.range),
    }));
    for (const [shown, { place }] of this.#cells) {
      const around = ranges.filter((range) => holds(range, place));
      const exact = around.filter(({ rough }) => !rough);
      const roles = (exact.length ? exact : around).map(({ role }) => role);
      const role = Object.keys(CITED).find((known) => roles.includes(known));
      const isPossible = Boolean(role) && !exact.length;
      for (const known of Object.keys(CITED)) shown.classList.toggle(known, known === role);
      shown.classList.toggle("rough", isPossible);
      shown.ariaDescription = isPossible ? "may have been used by the answer" : (CITED[role] ?? null);
    }
  }

  /** The first cell of the range on this page, which Tab then leads to. */
  find(range) {
    const found = [...this.#cells].find(([, { place }]) => holds(range, place))?.[0];
    this.#stopAt(found);
    return found;
  }

  #row(row, columns) {
    const [above, places] = [this.#places.at(-1), []];
    const shown = row.cells.map((cell, index) => {
      const isSection = row.role === "section";
      const made = cell.row_span ? this.#cell(cell, row, isSection ? null : columns[index], index) : null;
      if (isSection) made.colSpan = columns.length;
      places.push(...Array(made?.colSpan ?? 1).fill(made ?? above[index]));
      return made;
    });
    this.#places.push(places);
    const number = element("td", { class: "number-of-row", "aria-hidden": "true" }, String(row.number));
    return element("tr", { class: `${row.role}-row` }, number, shown);
  }

  #cell(cell, row, column, index) {
    const isLabel = !column || column.role === "label";
    const classes = [
      !isLabel && column.type === "number" && "figure",
      column?.role === "total" && "in-total-column",
      cell.row_span > 1 && "merged",
      index === 0 && `first depth-${Math.min(row.depth, DEEPEST_INDENT)}`,
    ];
    const attributes = {
      class: classes.filter(Boolean).join(" "),
      scope: isLabel && "row",
      rowspan: cell.row_span > 1 && cell.row_span,
      tabindex: -1,
      "data-address": cell.address,
    };
    const made = element(isLabel ? "th" : "td", attributes, element("div", {}, shownText(cell, column)));
    this.#cells.set(made, {
      place: parseAddress(cell.address),
      corner: { row: this.#places.length, column: index },
      description: describe(cell, row, column),
    });
    return made;
  }

  #stopAt(cell) {
    if (!cell) return;
    if (this.#tabStop) this.#tabStop.tabIndex = -1;
    this.#tabStop = cell;
    cell.tabIndex = 0;
  }

  #move(event) {
    const [height, width] = [this.#places.length, this.#places[0].length];
    const far = event.ctrlKey || event.metaKey ? height : 0;
    const step = {
      ArrowUp: [-1, 0],
      ArrowDown: [1, 0],
      ArrowLeft: [0, -1],
      ArrowRight: [0, 1],
      PageUp: [-SCREENFUL, 0],
      PageDown: [SCREENFUL, 0],
      Home: [-far, -width],
      End: [far, width],
    }[event.key];
    if (!step || event.altKey) return;
    event.preventDefault();
    const within = (position, size) => Math.max(0, Math.min(position, size - 1));
    for (;;) {
      const { row, column } = this.#cursor;
      this.#cursor = { row: within(row + step[0], height), column: within(column + step[1], width) };
      const reached = this.#places[this.#cursor.row][this.#cursor.column];
      if (reached !== event.target) return reached.focus();
      if (this.#cursor.row === row && this.#cursor.column === column) return;
    }
  }
}

function head({ columns, header }) {
  const corner = () => element("td", { class: "number-of-row", "aria-hidden": "true" });
  const heading = ({ text, column, column_span, row_span }) => {
    const { type, role } = columns[column];
    const kind = column_span > 1 ? "group" : type === "number" && role !== "label" && "figure";
    const attributes = { class: kind, scope: "col", colspan: column_span, rowspan: row_span, title: text };
    const made = element("th", attributes, element("div", {}, text));
    made.classList.toggle("first", column === 0 && column_span === 1);
    return made;
  };
  const letter = (column, index) =>
    element("td", { class: !index && "first" }, element("b", {}, column.letter), " ", kindOf(column));
  return element(
    "thead",
    {},
    element("tr", { class: "letters" }, corner(), columns.map(letter)),
    header.map((level) => element("tr", {}, corner(), level.map(heading))),
  );
}

function kindOf({ type, unit, scale, role }) {
  return [role === "total" ? "total" : type, unit, scale].filter(Boolean).join(" · ");
}

/** A report may keep a number's brackets in cells of their own, and 300 must not be shown for -300. */
function shownText({ text, read_as }, column) {
  const hasLostSign = column?.type === "number" && read_as?.startsWith("-") && /^\(?[\d\s.,]+$/.test(text);
  return hasLostSign ? `(${text.replace("(", "")})` : text;
}

function describe({ address, text, read_as }, row, column) {
  const measure = column?.type === "number" && [row.unit ?? column.unit, row.scale ?? column.scale];
  const facts = [
    column?.name,
    read_as !== null && (read_as ? `read as ${read_as}` : "read as missing"),
    ...(measure || []),
    ROW_ROLES[row.role],
  ];
  return { address, text, facts: facts.filter(Boolean) };
}
