// Marks an answer right or wrong.

import { sendFeedback } from "./api.js";
import { announce, button, element, fill, fold } from "./dom.js";
import { reporting } from "./problems.js";

export function feedbackForm(answer, askAgain) {
  const comment = element("input", { maxlength: 2000, dir: "auto" });
  const outcome = element("span", { class: "hint" });
  const mark = (verdict) =>
    reporting(async () => {
      await sendFeedback(answer.id, { verdict, comment: comment.value.trim() || null });
      const said = `Marked ${verdict}.`;
      fill(outcome, said, verdict === "wrong" && [" ", button("Ask again", askAgain, { class: "link" })]);
      announce(said);
    });
  return fold(
    "Is this right?",
    element("label", { class: "field comment" }, "Comment", comment),
    element(
      "div",
      { class: "buttons" },
      button("Mark right", () => mark("right")),
      button("Mark wrong", () => mark("wrong")),
      outcome,
    ),
  );
}
