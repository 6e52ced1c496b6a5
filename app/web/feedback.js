// Marks an answer right or wrong.

import { sendFeedback } from "./api.js";
import { announce, button, element, fill, fold } from "./dom.js";
import { reporting } from "./problems.js";

/** `onVerdict` is called once `answer.feedback` holds a new verdict. */
export function feedbackForm(answer, askAgain, onVerdict) {
  const comment = element("input", { maxlength: 2000, dir: "auto" });
  comment.value = answer.feedback?.comment ?? "";
  const outcome = element("span", { class: "hint" });
  const showVerdict = () => {
    const { verdict } = answer.feedback;
    fill(
      outcome,
      `Marked ${verdict}.`,
      verdict === "wrong" && [" ", button("Ask again", askAgain, { class: "link" })],
    );
  };
  if (answer.feedback) showVerdict();
  const mark = (verdict) =>
    reporting(async () => {
      const marked = await sendFeedback(answer.id, { verdict, comment: comment.value.trim() || null });
      answer.feedback = marked.feedback;
      showVerdict();
      onVerdict();
      announce(`Marked ${verdict}.`);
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
