// The box in which questions are typed, the line that says what the next one follows, and questions to try.

import { button, byId, element, fill } from "./dom.js";
import { suggestionsFor } from "./example.js";

export class AskForm {
  #form = byId("ask");
  #fields = this.#form.elements;
  #ask;

  /** `ask(wish)` gives the question's card, or nothing if it wasn't taken. */
  constructor({ ask, startAfresh }) {
    this.#ask = ask;
    const { question, afresh } = this.#fields;
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (ask({ question: question.value.trim(), ...this.options })) question.value = "";
    });
    question.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      this.#form.requestSubmit();
    });
    afresh.addEventListener("click", () => {
      startAfresh();
      question.focus();
    });
  }

  get options() {
    return { effort: this.#fields.effort.value, explain: this.#fields.explain.checked };
  }

  show(prompt, questionBefore) {
    this.#fields.question.placeholder = prompt;
    byId("following").hidden = !questionBefore;
    byId("followed").textContent = questionBefore;
  }

  giveBack(question) {
    this.#fields.question.value ||= question;
  }

  suggestFor(table, cards) {
    const suggestion = (question) => {
      const ask = () => {
        item.remove();
        this.#ask({ question, ...this.options, follows: null })?.focus();
      };
      const item = element("li", {}, button(question, ask));
      return item;
    };
    const isNew = (question) => !cards.some(({ answer }) => answer?.question === question);
    fill(byId("suggestions"), suggestionsFor(table).filter(isNew).map(suggestion));
  }

  /** On a phone the table fills the first screen. The box goes to the top, with the card beneath it. */
  revealAnswer(card) {
    if (!card.open) return;
    byId("talk").scrollTo(0, 0);
    byId("talk").scrollIntoView({ block: "start" });
    card.querySelector("summary").scrollIntoView({ block: "nearest" });
  }
}
