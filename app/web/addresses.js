// A1 notation. Rows and columns are counted from 1.

export const columnNumber = (letters) =>
  [...letters].reduce((number, letter) => number * 26 + letter.charCodeAt(0) - 64, 0);

export function parseAddress(address) {
  const [, letters, digits] = /^([A-Z]*)(\d+)$/.exec(address);
  return { letters, column: columnNumber(letters), row: Number(digits) };
}

export function parseRange(range) {
  const [first, last = first] = range.split(":").map(parseAddress);
  return { first, last };
}

export function holds({ first, last }, { row, column }) {
  return first.row <= row && row <= last.row && first.column <= column && column <= last.column;
}

/** A row or a cell as a person types it, such as "50,000", "c 1'200" or "$C$5". Undefined if it is neither. */
export function typedAddress(text) {
  const plain = text.trim().replace(/\$|(?<=\d)[\s,.'’_](?=\d{3}(?!\d)|\d\d,)|(?<=[a-z])\s+/gi, "");
  return /^[A-Z]{0,4}[1-9]\d{0,9}$/.exec(plain.toUpperCase())?.[0];
}
