// How far to trust an answer, in words.

import { counted, element } from "./dom.js";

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
const OF_RERUNS = {
  verified: "Computed by an earlier answer's code, with no model. Every check on these cells passed.",
  unverified: "Computed by an earlier answer's code, with no model. A check failed, so it may be wrong.",
  unanswerable: "An earlier answer's code gives no value on these cells.",
};
const REASONS = {
  not_in_table: "The table doesn't seem to hold the answer.",
  attempts_failed: "Other words, or more effort, may help.",
  budget_spent: "More effort allows more time.",
};

export function badge(status, label = STATUSES[status].label) {
  return element("span", { class: `badge ${status}` }, label);
}

/** Its program was written for an earlier answer: it was run on another table, or kept by a collection. */
export const isRerun = ({ steps }) => steps.some(({ node }) => node === "rerun");

export function meaningOf(answer) {
  const { status, reason } = answer;
  return (isRerun(answer) && OF_RERUNS[status]) || (REASONS[reason] ?? STATUSES[status].meaning);
}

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

/** The verdict and the value on one line, for a list. */
export function gistOf({ status, value, text, row_count, parts, feedback }) {
  const hasOneValue = ["verified", "unverified"].includes(status);
  const words = value?.rows && !parts.length ? counted(row_count ?? value.rows.length, "row") : text;
  const lines = [feedback && `Marked ${feedback.verdict}`, ...(hasOneValue ? words.split("\n") : [])];
  return lines.filter(Boolean).join(" · ");
}

/** `say(detail)` gives what to show for a check's detail. */
export function checkList(checks, say) {
  const item = ({ name, passed, detail }) =>
    element(
      "li",
      { class: passed ? "passed" : "failed" },
      element("span", { role: "img", "aria-label": passed ? "Passed:" : "Failed:" }, passed ? "✓" : "✕"),
      element("span", {}, element("b", {}, name.replaceAll("_", " ")), detail && [" ", say(detail)]),
    );
  return element("ul", { class: "checks" }, checks.map(item));
}
