// Values in words, with numbers as the service writes them in an answer's `text`.

import { counted } from "./dom.js";

const SIGNIFICANT_DIGITS = 4;
// A figure with no more decimals than this was written or rounded so on purpose.
const MOST_OWN_DECIMALS = 4;
const MOST_ITEMS = 50;
const NAMES_A_THING =
  /(^|[^\p{L}\d])(ids?|code|zip|postcode|sku|isbn|ean|phone|serial|n[or]\.?|number|#)$/iu;

export const isNumber = (value) => ["number", "bigint"].includes(typeof value);
const isWhole = (number) => typeof number === "bigint" || Number.isSafeInteger(number);

export function plainText(value, unit, name) {
  if (value?.rows) return `a table of ${counted(value.rows.length, "row")}`;
  if (!Array.isArray(value)) return columnTexts([value ?? "(empty)"], unit, name)[0];
  const items = columnTexts(value.slice(0, MOST_ITEMS), unit, name);
  if (value.length > MOST_ITEMS) items.push("…");
  return items.join(items.some((item) => item.includes(",")) ? "; " : ", ") || "(none)";
}

/** Years and codes take no separators. */
export function columnTexts(cells, unit, name = "") {
  const numbers = cells.filter(isNumber);
  const areNames = NAMES_A_THING.test(name.replace(/(?<=[a-z])(?=[A-Z])/g, " "));
  const firstYear = /year|date|founded|built|born|died/i.test(name) ? 1000 : 1800;
  const isPlain = !unit && numbers.every((n) => isWhole(n) && (areNames || (n >= firstYear && n <= 2100)));
  // A heading such as "revenue [$]" has said it.
  const shownUnit = name.endsWith("]") ? "" : (unit ?? "");
  const hasCents = !numbers.every(isWhole);
  return cells.map((cell) => {
    if (isNumber(cell) && !isPlain) return withUnit(cell, shownUnit, hasCents);
    if (typeof cell === "boolean") return cell ? "Yes" : "No";
    return cell && typeof cell === "object" ? plainText(cell) : String(cell ?? "");
  });
}

function withUnit(number, given, hasCents) {
  const unit = given.replace(/\b(thousand|[mb]illion|trillion)s\b/g, "$1");
  const [sign, size] = number < 0 ? ["-", -number] : ["", number || 0];
  if (/^[$€£¥₹]/.test(unit))
    return `${sign}${unit[0]}${figure(size, hasCents && unit.length === 1)}${unit.slice(1)}`;
  const scaleFirst = unit.replace(/^(\S+) (thousand|[mb]illion|trillion)$/, "$2 $1");
  return `${sign}${figure(size, false)}${["", "%"].includes(unit) ? unit : ` ${scaleFirst}`}`;
}

function figure(size, cents) {
  const grouped = (most) =>
    size.toLocaleString("en", { minimumFractionDigits: cents ? 2 : 0, maximumFractionDigits: most });
  if (isWhole(size) || (cents && size >= 1 && size < 1e15)) return grouped(2);
  if (size < 1e-4 || size >= 1e15) {
    return Number(size.toPrecision(SIGNIFICANT_DIGITS))
      .toExponential()
      .replace(/(?<=e.)\d$/, "0$&");
  }
  const rounded = (decimals) => Number(size.toFixed(decimals));
  let decimals = Math.max(2, SIGNIFICANT_DIGITS - 1 - Math.floor(Math.log10(size)));
  if (size < 1000 && Math.abs(rounded(MOST_OWN_DECIMALS) - size) <= size * 1e-12)
    decimals = MOST_OWN_DECIMALS;
  // 99.999% is not 100%.
  while (decimals < 9 && size < 1000 && Number.isInteger(rounded(decimals))) decimals += 1;
  return grouped(decimals);
}
