// The choices behind a value: those that were made, and the one that is put back to the user.

import { element } from "./dom.js";
import { plainText } from "./figures.js";
import { resultView } from "./result.js";

export function assumptionList(answer) {
  if (!answer.assumptions.length) return null;
  const item = ({ text, otherwise }) =>
    element(
      "li",
      {},
      element("span", { dir: "auto" }, text),
      otherwise !== null && [" Otherwise: ", otherValue(otherwise, answer)],
    );
  return element(
    "div",
    { class: "notice assumptions" },
    element("b", {}, "Assumed"),
    element("ul", { "aria-label": "Assumptions" }, answer.assumptions.map(item)),
  );
}

function otherValue(value, { unit, column_units }) {
  if (!value.rows) return element("b", {}, plainText(value, unit));
  const units = column_units.length === value.columns.length ? column_units : [];
  if (value.rows.length !== 1) return resultView({ value, column_units: units }, { downloads: () => null });
  const named = value.columns.map((name, at) => `${name} ${plainText(value.rows[0][at], units[at], name)}`);
  return element("b", {}, named.join(", "));
}

export function clarifyForm(question, onReply) {
  const reply = element("input", { maxlength: 4000, required: true, dir: "auto", placeholder: "Your reply" });
  const onsubmit = (event) => {
    event.preventDefault();
    onReply(reply.value.trim());
  };
  return element(
    "form",
    { class: "notice clarify", onsubmit },
    element("label", {}, element("b", { dir: "auto" }, question), reply),
    element("button", { class: "primary" }, "Reply"),
  );
}
