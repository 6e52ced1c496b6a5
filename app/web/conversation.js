// Asks questions in turn, each following the one before, and shows their answers, newest first.

import { AnswerCard } from "./answer_card.js";
import { fetchAnswer, nullIfGone, rerunAnswer, streamAnswer } from "./api.js";
import { AskForm } from "./ask_form.js";
import { announce, byId, fill } from "./dom.js";
import { isCancellation, reporting } from "./problems.js";
import { watchReadiness } from "./readiness.js";
import { readingDone } from "./reading_banner.js";
import { meanings, spokenAnswer } from "./status.js";
import { keep, kept } from "./tab_memory.js";

const MOST_WAITING = 10;
const OUTAGES = ["model_unavailable", "storage_unavailable", "unreachable", "cut_off"];
const RESUMED = "This question was interrupted, and has started again.";
const SKIPPED = "It was not asked, since it builds on a question that got no answer.";

/**
 * A `wish` is a question with its `effort` and `explain`, and `lead`, the id of its first table. Its `follows`
 * is an answer's id, or null for none. Until its turn comes that may be missing, which means the latest.
 */
export class Conversation {
  #view;
  #correctorOf;
  #form = new AskForm({ ask: (wish) => this.#askFromForm(wish), startAfresh: () => this.#startAfresh() });
  #subject = null;
  #cards = [];
  /** The turns that have no answer yet. The first is being worked on. */
  #line = [];
  #latest = null;
  #isAfresh = false;
  #olderFrom = null;
  #openings = 0;

  /** `correctorOf(table)` gives the function that reads the table again, if it may be. */
  constructor(view, correctorOf) {
    [this.#view, this.#correctorOf] = [view, correctorOf];
    fill(byId("meanings"), meanings());
    byId("talk").addEventListener("keydown", ({ key }) => key === "Escape" && this.#line[0]?.cancel());
    byId("older").addEventListener("click", () => reporting(() => this.#showOlder()));
  }

  /** Shows the stored answers, and asks again what was interrupted. Questions that are under way go on. */
  async open(subject, { opensLatest = true } = {}) {
    const opening = ++this.#openings;
    if (!this.#subject) {
      const { answers, next } = await subject.history();
      const { latest, wishes = [] } = kept(subject.address) ?? {};
      const unanswered = await stillToAsk(wishes, answers);
      if (opening !== this.#openings) return;
      [this.#subject, this.#cards, this.#isAfresh] = [subject, [], false];
      this.#latest = answers.find(({ id }) => id === latest) ?? subject.resumesFrom(answers);
      fill(byId("answers"));
      this.#append(answers, next);
      byId("statuses").open = !answers.length;
      if (opensLatest) this.#openLatest();
      for (const wish of unanswered) this.#ask(wish, "after" in wish && RESUMED);
    }
    this.#subject = subject;
    this.#form.suggestFor(this.#view.table, this.#cards);
    this.#changed();
  }

  /** Stops the work, and leaves its questions in the tab's memory for `open`. */
  suspend() {
    this.#openings += 1;
    this.#subject = null;
    for (const turn of this.#line.splice(0)) {
      turn.work.abort();
      turn.card.showFailure(null);
    }
  }

  /** An answer must not stand open beside a table that it isn't about. */
  showing(table) {
    for (const card of this.#cards) {
      card.nameTables();
      if (!card.isAbout(table)) card.collapse();
    }
  }

  /** Its first table leads again, since that is the one that its code calls `df`. */
  #openLatest() {
    this.#view.prefer(this.#latest?.tables[0]?.id);
    (this.#cards.find(({ answer }) => answer.id === this.#latest?.id) ?? this.#cards[0])?.open();
  }

  async #showOlder() {
    const [subject, cursor] = [this.#subject, this.#olderFrom];
    const { answers, next } = await subject.history(cursor);
    if (subject === this.#subject && cursor === this.#olderFrom) this.#append(answers, next);
  }

  #append(answers, next) {
    for (const answer of answers) {
      const card = new AnswerCard(answer.question, this.#view);
      card.showAnswer(answer, this.#actionsOn(answer));
      this.#cards.push(card);
      byId("answers").append(card.element);
    }
    this.#olderFrom = next;
    byId("older").hidden = !next;
  }

  #prepend(question) {
    const card = new AnswerCard(question, this.#view);
    this.#cards.unshift(card);
    byId("answers").prepend(card.element);
    byId("statuses").open = false;
    return card;
  }

  #actionsOn(answer) {
    const same = { question: answer.question, follows: answer.follows, lead: answer.tables[0]?.id };
    const ask = (wish) => this.#ask({ ...this.#form.options, ...same, ...wish })?.focus();
    const isRead = ({ id }) => answer.tables.some((table) => table.id === id && table.used);
    const warnsOf = (message) => (table) =>
      isRead(table) && table.warnings.some((own) => message.includes(own.message));
    return {
      reply: (question) => ask({ question, follows: answer.id }),
      again: () => ask({}),
      explain: () => ask({ explain: true }),
      rerun: (tables) => this.#rerun(answer, tables),
      correctorFor: (message) => {
        const table = this.#view.tables.find(warnsOf(message));
        return table && this.#correctorOf(table);
      },
      isOutdated: this.#subject.outdated.some(isRead),
    };
  }

  #startAfresh() {
    this.#isAfresh = true;
    this.#changed();
  }

  /** Gives the question's card, if it was taken. */
  #askFromForm(wish) {
    // A verdict applies to a question with the turns before it, and these words are known to need none.
    const wasJudgedAlone = this.#cards.some(
      ({ answer }) => answer?.feedback && answer.follows === null && answer.question === wish.question,
    );
    const isApproved = this.#subject?.record?.approved.includes(wish.question);
    const start = (this.#isAfresh || wasJudgedAlone || isApproved) && { follows: null };
    const card = this.#ask({ ...wish, ...start });
    if (card) {
      this.#isAfresh = false;
      this.#changed();
    }
    return card;
  }

  #ask(wish, note) {
    if (!wish.question || !this.#subject) return null;
    if (this.#line.length > MOST_WAITING) {
      reporting(() => Promise.reject(new Error(`${MOST_WAITING} questions are waiting already.`)));
      return null;
    }
    const turn = { wish, note, card: this.#prepend(wish.question), work: new AbortController() };
    turn.cancel = () => {
      turn.work.abort();
      this.#form.giveBack(wish.question);
      this.#fail(turn, null);
    };
    this.#line.push(turn);
    turn.card.showInLine(turn.cancel);
    if (this.#line.length === 1) this.#workOnFirst();
    else announce("The question will be asked after the one before it.");
    this.#changed();
    return turn.card;
  }

  async #workOnFirst() {
    const [turn] = this.#line;
    if (!turn) return;
    const { wish, card, work } = turn;
    card.showWorking(turn.cancel, turn.note);
    this.#form.revealAnswer(card.element);
    announce("Working on it. Press Escape to cancel.");
    try {
      // A file that was dropped just before is meant too.
      await readingDone();
      work.signal.throwIfAborted();
      if (wish.follows === undefined) wish.follows = this.#latest?.id ?? null;
      wish.lead ??= this.#view.chosen.id;
      wish.after = this.#cards.find(({ answer }) => answer)?.answer.id ?? "";
      this.#changed();
      const { question, effort, explain, follows, lead } = wish;
      const request = { question, effort, explain, follows, ...this.#subject.scope(lead) };
      const listeners = { onStep: (step) => card.addStep(step), onProgress: (now) => card.showProgress(now) };
      const answer = await streamAnswer(request, listeners, work.signal);
      work.signal.throwIfAborted();
      this.#line.shift();
      this.#show(card, answer);
      this.#workOnFirst();
    } catch (error) {
      if (isCancellation(error)) return;
      this.#fail(turn, error.message);
      if (OUTAGES.includes(error.code)) watchReadiness();
    }
  }

  #show(card, answer) {
    this.#latest = answer;
    card.showAnswer(answer, this.#actionsOn(answer));
    this.#form.revealAnswer(card.element);
    announce(spokenAnswer(answer));
    this.#changed();
  }

  /** With no message, it was cancelled. The questions that build on it would be misread without it. */
  #fail(turn, message) {
    const place = this.#line.indexOf(turn);
    const firstApart = this.#line.findIndex(({ wish }, at) => at > place && wish.follows !== undefined);
    const [, ...skipped] = this.#line.splice(
      place,
      (firstApart < 0 ? this.#line.length : firstApart) - place,
    );
    const retry =
      ({ wish, card }) =>
      () => {
        if (!this.#ask(wish)) return;
        card.element.remove();
        this.#cards[0].focus();
      };
    for (const later of skipped) later.card.showFailure(SKIPPED, retry(later), "Not asked");
    turn.card.showFailure(message, message && retry(turn));
    announce(message ?? "Cancelled.");
    this.#changed();
    if (place === 0) this.#workOnFirst();
  }

  async #rerun(earlier, tables) {
    const { address } = this.#subject;
    const answer = await rerunAnswer(earlier.id, tables);
    if (address !== this.#subject?.address) return;
    const card = this.#prepend(answer.question);
    this.#view.prefer(answer.tables[0].id);
    card.open();
    this.#show(card, answer);
    card.focus();
  }

  #changed() {
    const before = this.#line.at(-1)?.wish ?? this.#latest;
    this.#form.show(this.#subject.prompt, this.#isAfresh ? null : before?.question);
    keep(this.#subject.address, { latest: this.#latest?.id, wishes: this.#line.map(({ wish }) => wish) });
  }
}

/** An answer may have been stored just as its question was interrupted, or the one that it follows removed. */
async function stillToAsk(wishes, answers) {
  const isAnswered = (wish) =>
    answers.some(({ id, question }) => id > wish.after && question === wish.question);
  const open = wishes.filter((wish) => !isAnswered(wish));
  for (const wish of open) {
    if (wish.follows && !(await fetchAnswer(wish.follows).catch(nullIfGone))) wish.follows = null;
  }
  return open;
}
