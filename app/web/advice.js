// The service tells programs which field of `reading` settles a doubt. A person gets a control instead.

import { button, element } from "./dom.js";

const CHOICES = {
  day_first: { "Day first": true, "Month first": false },
  decimal_mark: { "Point is decimal": ".", "Comma is decimal": "," },
};
const INPUTS = {
  range: ["Cells", { placeholder: "A3:F11", maxlength: 40 }],
  header_rows: ["Header rows", { type: "number", min: 0, max: 50 }],
  encoding: ["Encoding", { placeholder: "cp1252", maxlength: 40 }],
  sheet: ["Sheet", { maxlength: 255 }],
};
const FIELD = new RegExp(`\\b(?:${Object.keys({ ...CHOICES, ...INPUTS }).join("|")})\\b`, "g");
const ADVICE = new RegExp(` (?:Set|Name one) ${FIELD.source}[^.]*\\.?`, "g");
const REWORDINGS = [
  [/Name a hidden one: (.*)/, "The hidden ones are $1 Set sheet."],
  ["are read only if `sheet` names them", "were not read"],
  [/^header_rows is (\d+)/, "The header was given $1 rows"],
  ["with format=csv or format=parquet", "as CSV"],
  [/ \(TABLEWRIGHT_\w+\)| The limit is TABLEWRIGHT_\w+\./, ""],
];

/** The message's words, and controls that call `correct` with the fields that the user sets. */
export function withControls(message, correct) {
  const reworded = REWORDINGS.reduce((text, [said, meant]) => text.replace(said, meant), message);
  const fields = [...new Set(reworded.match(ADVICE)?.join().match(FIELD))];
  const words = reworded.replace(ADVICE, "");
  if (!correct || !fields.length) return [words];
  const choices = fields.flatMap((field) =>
    Object.entries(CHOICES[field] ?? {}).map(([label, value]) =>
      button(label, () => correct({ [field]: value }), { class: "small" }),
    ),
  );
  const typed = fields.filter((field) => field in INPUTS);
  return [words, " ", controls(choices, typed, correct)];
}

function controls(choices, fields, correct) {
  const inputs = fields.map((name) => element("input", { name, ...INPUTS[name][1] }));
  const onsubmit = (event) => {
    event.preventDefault();
    const filled = inputs.filter(({ value }) => value);
    const valueOf = ({ type, value }) => (type === "number" ? Number(value) : value);
    if (filled.length) correct(Object.fromEntries(filled.map((input) => [input.name, valueOf(input)])));
    else inputs[0].focus();
  };
  return element(
    "form",
    { class: "controls", onsubmit },
    choices,
    inputs.map((input) => element("label", {}, INPUTS[input.name][0], " ", input)),
    inputs.length > 0 && element("button", { class: "small" }, "Apply"),
  );
}
