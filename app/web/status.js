// How far to trust an answer, in words.

import { element } from "./dom.js";

const STATUSES = {
  verified: {
    label: "✓ Verified",
    meaning: "Computed from the table. Every check passed, and an independent attempt gave the same value.",
    caveat: " That is evidence, not proof.",
  },
  unverified: {
    label: "! Not verified",
    meaning: "The best value found, and it may be wrong. Check its cells before you rely on it.",
  },
  ambiguous: {
    label: "? Ambiguous",
    meaning: "Sound attempts gave different values. See which fits, or ask more exactly.",
  },
  unanswerable: {
    label: "– No answer",
    meaning: "The table doesn't hold the answer, or no attempt found it.",
  },
};
const REASONS = {
  not_in_table: "The table doesn't seem to hold the answer.",
  attempts_failed: "Other words, or more effort, may help.",
  budget_spent: "More effort allows more time.",
};

export function badge(status, label = STATUSES[status].label) {
  return element("span", { class: `badge ${status}` }, label);
}

export const meaningOf = ({ status, reason }) => REASONS[reason] ?? STATUSES[status].meaning;

export function meanings() {
  return Object.entries(STATUSES).flatMap(([status, { meaning, caveat }]) => [
    element("dt", {}, badge(status)),
    element("dd", {}, meaning, caveat),
  ]);
}

export function spokenAnswer({ status, text, alternatives, assumptions, clarify }) {
  const values = status === "ambiguous" ? alternatives.map((one) => one.text).join(", or ") : text;
  const choices = [...assumptions.map((one) => `Assumed: ${one.text}`), clarify].filter(Boolean);
  return [`${STATUSES[status].label.slice(2)}: ${values.slice(0, 300)}`, ...choices].join("\n");
}

export function checkList(checks) {
  const item = ({ name, passed, detail }) =>
    element(
      "li",
      { class: passed ? "passed" : "failed" },
      element("span", { role: "img", "aria-label": passed ? "Passed:" : "Failed:" }, passed ? "✓" : "✕"),
      element("span", {}, element("b", {}, name.replaceAll("_", " ")), detail && ` ${detail}`),
    );
  return element("ul", { class: "checks" }, checks.map(item));
}
