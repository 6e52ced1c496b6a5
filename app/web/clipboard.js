// Copies a table so that a spreadsheet pastes its values as they are: text as text, and numbers with units.

import { isNumber } from "./figures.js";

// A spreadsheet keeps 15 digits.
const EXACT_BELOW = 1e15;
const DAY = /^\d{4}-\d\d-\d\d$/;
// A sign before digits alone, as in a phone number, can call no function.
const FORMULA = /^[\s\p{C}]*(?:[=@＝＠]|[-+＋－].*\p{L})/su;

export function copyTable({ columns, rows, units }) {
  const headings = columns.map((name, at) => heading(name, units[at]));
  const cells = [
    headings.map(textCell),
    ...rows.map((row) => row.map((value, at) => cell(value, units[at]))),
  ];
  const html = `<table>${cells.map((row) => `<tr>${row.map(markup).join("")}</tr>`).join("")}</table>`;
  const write = (event) => {
    event.preventDefault();
    event.clipboardData.setData("text/html", `<meta charset="utf-8">${html}`);
    event.clipboardData.setData("text/plain", cells.map((row) => row.map(field).join("\t")).join("\n"));
  };
  // The newer `navigator.clipboard` needs HTTPS, and drops the attributes that carry the formats.
  document.addEventListener("copy", write);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", write);
  if (!isCopied) throw new Error("The browser refused to copy. Download the table instead.");
}

/** Only these have formats that every spreadsheet has built in. Other units go into the heading. */
const isSign = (unit) => unit === "%" || unit === "$";

const heading = (name, unit) => (!unit || isSign(unit) || name.endsWith("]") ? name : `${name} [${unit}]`);

const textCell = (text) => ({ text, format: "@" });

function cell(value, unit) {
  if (value === null) return { text: "" };
  if (typeof value === "boolean") return { text: value ? "TRUE" : "FALSE" };
  if (typeof value === "string")
    return DAY.test(value) ? { text: value, format: "yyyy-mm-dd" } : textCell(value);
  if (!isNumber(value))
    return textCell(JSON.stringify(value, (_, item) => (typeof item === "bigint" ? `${item}` : item)));
  if (Math.abs(Number(value)) >= EXACT_BELOW && /^-?\d+$/.test(value)) return textCell(String(value));
  const decimals = Number.isInteger(value) ? "" : ".00";
  if (unit === "%") {
    return { text: `${value}%`, number: Number((value / 100).toPrecision(15)), format: `0${decimals}%` };
  }
  if (unit !== "$") return { text: String(value), number: value, format: decimals ? "General" : "0" };
  const dollars = `[$$-409]#,##0${decimals}`;
  return { text: `$${value}`.replace("$-", "-$"), number: value, format: `${dollars};-${dollars}` };
}

/** `sdnum` and `sdval` are LibreOffice's, and the style and `x:num` are Excel's. */
function markup({ text, number, format }) {
  const value = number === undefined ? "" : ` sdval="${number}" x:num="${number}"`;
  const formats = format ? ` sdnum="1033;1033;${format}" style="mso-number-format:'${format}'"` : "";
  const escaped = text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  return `<td${value}${formats}>${escaped.replace(/\r?\n/g, '<br style="mso-data-placement:same-cell">')}</td>`;
}

/** Plain text has no types, so there a formula gets an apostrophe. */
function field({ text, format }) {
  const harmless = format === "@" && FORMULA.test(text) ? `'${text}` : text;
  return /["\t\r\n]/.test(harmless) ? `"${harmless.replaceAll('"', '""')}"` : harmless;
}
