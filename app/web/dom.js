// Builds elements. Text only ever becomes text nodes, so no cell can become markup.

export const byId = (id) => document.getElementById(id);

/** Attributes and children that are null, undefined or false are left out. `onclick` and the like listen. */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (isPresent(value)) made.setAttribute(name, value === true ? "" : value);
  }
  fill(made, ...children);
  return made;
}

export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(2).filter(isPresent));
}

export function button(label, onclick, attributes = {}) {
  return element("button", { type: "button", onclick, ...attributes }, label);
}

export function fold(summary, ...children) {
  return element("details", { class: "fold" }, element("summary", {}, summary), ...children);
}

/** `attributesOf(column, row)` gives those of a cell, or with no row, of a heading. */
export function simpleTable(headings, rows, attributesOf = () => ({})) {
  const heading = (text, at) => element("th", { scope: "col", ...attributesOf(at) }, text);
  const line = (cells, row) =>
    element(
      "tr",
      {},
      cells.map((cell, at) => element("td", attributesOf(at, row), cell)),
    );
  const head = element("thead", {}, element("tr", {}, headings.map(heading)));
  return element("table", {}, head, element("tbody", {}, rows.map(line)));
}

/** Says it to a screen reader. */
export function announce(text) {
  byId("spoken").textContent = text;
}

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export const titleOf = ({ name, caption }) => (caption ? `${name}: ${caption}`.slice(0, 100) : name);

const isPresent = (value) => value !== null && value !== undefined && value !== false;
