// CSV in which no text can run as a formula.

const NUMBER = /^[-+]?\d+([.,]\d+)*%?$/;
// Where the separator is a semicolon or a tab, a spreadsheet starts new cells inside our quoted ones.
const FORMULA_START = /^(?=[\s\p{C}]*[=+\-@＝＋－＠])|(?<=[;\t\r\n])(?="*[=+\-@＝＋－＠])/gu;

export function csvOf(rows) {
  const text = rows.map((row) => `${row.map(field).join(",")}\r\n`).join("");
  // Without the byte-order mark, Excel doesn't read UTF-8.
  return new Blob(["\ufeff", text], { type: "text/csv" });
}

function field(value) {
  if (["number", "bigint", "boolean"].includes(typeof value)) return String(value);
  const text = String(value ?? "");
  const harmless = NUMBER.test(text) ? text : text.replace(FORMULA_START, "'");
  return `"${harmless.replaceAll('"', '""')}"`;
}
