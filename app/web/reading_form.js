// Lets the user settle what the reader guessed: the header's height, the range, dates and decimals.

import { byId } from "./dom.js";

const form = byId("reading-form");
const inputs = [...form.elements].filter(({ name }) => name);
const PARSERS = { header_rows: Number, day_first: (value) => value === "true" };
const ONLY_FOR_TEXT = ["separator", "encoding"];

/** Fields hold the user's earlier corrections, and empty ones show what was detected. */
export function showReading({ reading, source, metadata }) {
  const detected = { ...reading, range: source.range };
  for (const input of inputs) {
    input.value = metadata.chosen?.[input.name] ?? "";
    input.closest("label").hidden = ONLY_FOR_TEXT.includes(input.name) && !reading[input.name];
    if (input.tagName === "INPUT")
      input.placeholder = String(detected[input.name] ?? "").replace("\t", "tab");
  }
}

export function onCorrection(listener) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const filled = inputs.filter(({ value }) => value);
    listener(Object.fromEntries(filled.map(({ name, value }) => [name, (PARSERS[name] ?? String)(value)])));
  });
}
