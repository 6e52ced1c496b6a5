// Asks questions, one at a time, and keeps their answers, newest first.

import { AnswerCard } from "./answer_card.js";
import { streamAnswer } from "./api.js";
import { announce, button, byId, element, fill } from "./dom.js";
import { suggestionsFor } from "./example.js";
import { isCancellation } from "./problems.js";
import { watchReadiness } from "./readiness.js";
import { meanings, spokenAnswer } from "./status.js";

const MOST_TABLES = 64;
const OUTAGES = ["model_unavailable", "storage_unavailable", "unreachable", "cut_off"];

export class Conversation {
  #view;
  #fields = byId("ask").elements;
  #cards = [];
  #last = null;
  #working = null;

  constructor(view) {
    this.#view = view;
    fill(byId("meanings"), meanings());
    const form = byId("ask");
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#ask(this.#fields.question.value.trim());
    });
    this.#fields.question.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      form.requestSubmit();
    });
    form.addEventListener("change", () => this.#prompt());
    form.parentElement.addEventListener("keydown", ({ key }) => key === "Escape" && this.stop());
  }

  stop() {
    this.#working?.abort();
  }

  /** An answer must not stand open beside a table that it isn't about. */
  showing(table) {
    for (const card of this.#cards) if (!card.isAbout(table)) card.collapse();
  }

  restart() {
    this.stop();
    this.#cards = [];
    this.#last = null;
    fill(byId("answers"));
    this.#fields.follow.checked = this.#fields.everywhere.checked = false;
    const { length } = this.#view.tables;
    byId("everywhere").hidden = length < 2 || length > MOST_TABLES;
    this.#prompt();
    fill(
      byId("suggestions"),
      suggestionsFor(this.#view.table).map((question) => this.#suggestion(question)),
    );
  }

  #prompt() {
    const { question, follow, everywhere } = this.#fields;
    const subject = everywhere.checked ? "these tables" : "this table";
    question.placeholder = follow.checked ? `Follow up on “${this.#last.question}”` : `Ask about ${subject}`;
    byId("follow").hidden = !this.#last;
  }

  #suggestion(question) {
    const ask = () => {
      if (this.#working) return;
      item.remove();
      this.#fields.follow.checked = false;
      this.#ask(question);
      this.#cards[0].focus();
    };
    const item = element("li", {}, button(question, ask));
    return item;
  }

  /** What the form says, unless a card asks about its own tables. */
  #wishes() {
    const { follow, explain } = this.#fields;
    return {
      follows: follow.checked ? this.#last : null,
      tables: this.#subjects(),
      explain: explain.checked,
    };
  }

  #askFromCard(question, wishes) {
    if (!question || this.#working) return;
    const draft = this.#fields.question.value;
    this.#ask(question, wishes);
    this.#fields.question.value = draft;
    this.#cards[0].focus();
  }

  async #ask(question, wishes = this.#wishes()) {
    if (!question || this.#working) return;
    const working = (this.#working = new AbortController());
    const { follows, tables, explain } = wishes;
    const card = new AnswerCard(question, follows, tables, this.#view, () => working.abort());
    for (const earlier of this.#cards) earlier.collapse();
    this.#cards.unshift(card);
    byId("answers").prepend(card.element);
    byId("statuses").open = false;
    this.#fields.question.value = "";
    this.#fields.send.ariaDisabled = "true";
    this.#view.cite([]);
    card.element.scrollIntoView({ block: "nearest" });
    announce("Working on it. Press Escape to cancel.");
    try {
      const [references, effort] = [tables.map(({ id }) => ({ id })), this.#fields.effort.value];
      const request = { question, tables: references, effort, explain, follows: follows?.id };
      const listeners = { onStep: (step) => card.addStep(step), onProgress: (now) => card.showProgress(now) };
      const answer = await streamAnswer(request, listeners, working.signal);
      this.#last = answer;
      card.showAnswer(answer, {
        reply: (words) => this.#askFromCard(words, { ...wishes, follows: answer }),
        again: () => this.#askFromCard(question, wishes),
        explain: () => this.#askFromCard(question, { ...wishes, explain: true }),
      });
      announce(spokenAnswer(answer));
    } catch (error) {
      card.showFailure(isCancellation(error) ? null : error.message);
      announce(isCancellation(error) ? "Cancelled." : error.message);
      this.#fields.question.value ||= question;
      if (OUTAGES.includes(error.code)) watchReadiness();
    } finally {
      this.#working = null;
      this.#fields.send.ariaDisabled = null;
      this.#prompt();
    }
  }

  #subjects() {
    const { table, tables } = this.#view;
    const others = this.#fields.everywhere.checked ? tables.filter((other) => other !== table) : [];
    return [table, ...others];
  }
}
