// One question: its wait, its steps while they come, then its answer.

import { withControls } from "./advice.js";
import { runProgram } from "./api.js";
import { assumptionList, clarifyForm } from "./choices.js";
import { codeEditor } from "./code_editor.js";
import { button, counted, element, fill, fold } from "./dom.js";
import { wholeDownloads } from "./downloads.js";
import { feedbackForm } from "./feedback.js";
import { reporting } from "./problems.js";
import { rerunForm } from "./rerun.js";
import { citedRanges, resultView } from "./result.js";
import { citedRows, labelledRows } from "./review.js";
import { badge, checkList, gistOf, isRerun, meaningOf } from "./status.js";
import { tablesBehind } from "./subjects.js";
import { Waiting } from "./waiting.js";

const isForecast = ({ code }) => code === "forecast";

export class AnswerCard {
  answer = null;
  #view;
  #about = element("small");
  #gist = element("small", { class: "gist" });
  #mark = element("span", { class: "marks" });
  #body = element("div", { class: "card-body" });
  #steps = element("ol", { class: "steps", "aria-label": "Steps", tabindex: 0 });
  #summary;
  #waiting = null;
  #edited = null;
  #isOutdated = false;
  /** Fills the body. Most stored answers are never opened, so it waits until this one is. */
  #fillBody = null;

  constructor(question, view) {
    this.#view = view;
    const heading = element("h3", { dir: "auto" }, this.#about, question, this.#gist);
    this.#summary = element("summary", {}, heading, this.#mark);
    // Sharing a name keeps one card open at most, so that the grid's marks can only be its own.
    this.element = element("details", { class: "card", name: "answer" }, this.#summary, this.#body);
    this.#summary.addEventListener("click", (event) => {
      if (event.target.closest("button")) return;
      event.preventDefault();
      if (this.element.open) this.#close();
      else this.open();
    });
  }

  open() {
    this.element.open = true;
    this.#fillBody?.();
    this.#fillBody = null;
    this.#cite();
  }

  collapse() {
    this.element.open = false;
  }

  focus() {
    this.#summary.focus();
  }

  isAbout({ id }) {
    const isCitedByEdit = this.#edited?.some(({ table }) => table === id);
    return !this.answer || isCitedByEdit || tablesBehind(this.answer).includes(id);
  }

  /** Says which tables it read, unless only one is open. */
  nameTables() {
    if (!this.answer) return;
    const read = this.answer.tables.filter(({ used }) => used).map((table) => this.#view.nameOf(table));
    const isPlain = this.#view.tables.length === 1 && this.isAbout(this.#view.tables[0]);
    fill(this.#about, this.#isOutdated ? `${read.join(", ")}, as read before` : !isPlain && read.join(", "));
  }

  showInLine(cancel) {
    fill(this.#mark, badge("queued", "Waiting"), button("Cancel", cancel, { class: "link" }));
  }

  showWorking(cancel, note) {
    this.#waiting = new Waiting(cancel, note);
    this.#become("working", null);
    fill(this.#body, this.#steps, this.#waiting.element);
    this.open();
  }

  showProgress(progress) {
    this.#waiting.show(progress);
  }

  addStep({ node, summary, seconds }) {
    const name = element("b", {}, node.replaceAll("_", " "));
    this.#steps.append(
      element("li", {}, name, element("span", {}, summary), element("small", {}, `${seconds.toFixed(1)} s`)),
    );
    this.#steps.scrollTop = this.#steps.scrollHeight;
  }

  /**
   * Of the `actions`, `reply` sends the user's words as a follow-up, `again` asks anew, `explain` adds an
   * explanation, and `rerun` takes other tables. `correctorFor(message)` is for a guess in reading a table.
   */
  showAnswer(answer, actions) {
    this.answer = answer;
    this.#waiting?.stop();
    this.#become(answer.status, badge(answer.status));
    this.#isOutdated = actions.isOutdated;
    this.nameTables();
    this.#showGist();
    this.#fillBody = () => fill(this.#body, ...this.#partsOf(answer, actions));
    if (this.element.open) this.open();
  }

  /** With no message, it was cancelled. */
  showFailure(message, retry, label = message ? "Failed" : "Cancelled") {
    const { length } = this.#steps.children;
    this.#waiting?.stop();
    this.#become("stopped", badge("stopped", label));
    fill(
      this.#body,
      message && element("p", { class: "notice fault" }, message),
      retry && element("p", {}, button("Try again", retry)),
      length > 0 && fold(counted(length, "step"), this.#steps),
    );
    if (message) this.open();
  }

  #become(kind, mark) {
    if (this.element.contains(document.activeElement)) this.focus();
    this.element.className = `card ${kind}`;
    fill(this.#mark, mark);
  }

  #showGist() {
    fill(this.#gist, gistOf(this.answer));
  }

  #close() {
    this.collapse();
    reporting(() => this.#view.cite([]));
  }

  #cite() {
    // Marking one reading's cells would take its side.
    const own = this.answer && this.answer.status !== "ambiguous" ? this.answer.evidence : [];
    if (this.element.open) reporting(() => this.#view.cite(this.#edited ?? own));
  }

  #partsOf(answer, { reply, again, explain, rerun, correctorFor, isOutdated }) {
    const { status, checks, warnings, usage, explanation, clarify, feedback } = answer;
    const failed = checks.filter(({ passed }) => !passed);
    const unsaid = warnings.filter(({ message }) => !failed.some(({ detail }) => detail?.includes(message)));
    const say = (message) => withControls(message, correctorFor(message));
    const notice = ({ message }) => element("div", { class: "notice caution" }, say(message));
    const doubt = (words) =>
      element("p", { class: "notice caution" }, words, " ", button("Ask again", again, { class: "link" }));
    const hasOneValue = ["verified", "unverified"].includes(status);
    const cost = answer.cached ? "repeated from an earlier answer" : counted(usage.llm_calls, "model call");
    const tally = `Checks: ${checks.length - failed.length} of ${checks.length} passed`;
    const allChecks = fold(tally, checkList(checks, withControls));
    allChecks.open = isRerun(answer) && !failed.length;
    fill(this.#steps);
    for (const step of answer.steps) this.addStep(step);
    return [
      isOutdated && doubt("The table was read again since this answer."),
      feedback?.verdict === "wrong" && doubt("This answer was marked wrong."),
      status !== "ambiguous" && this.#value(answer),
      unsaid.filter(isForecast).map(notice),
      assumptionList(answer),
      explanation && element("p", { class: "explanation", dir: "auto" }, explanation),
      element(
        "p",
        { class: "meaning" },
        meaningOf(answer),
        hasOneValue &&
          !explanation &&
          !isRerun(answer) && [" ", button("Explain this answer", explain, { class: "link" })],
      ),
      clarify && clarifyForm(clarify, reply),
      status === "ambiguous" && this.#alternatives(answer),
      (status !== "unanswerable" || isRerun(answer)) && failed.length > 0 && checkList(failed, say),
      unsaid.filter((warning) => !isForecast(warning)).map(notice),
      labelledRows(answer, this.#view),
      status !== "ambiguous" && [citedRanges(answer.evidence, this.#view), citedRows(answer, this.#view)],
      status !== "ambiguous" && answer.program && this.#code(answer.program, answer, { open: true }),
      checks.length > 0 && allChecks,
      fold(`${counted(answer.steps.length, "step")} · ${usage.seconds.toFixed(1)} s · ${cost}`, this.#steps),
      hasOneValue && rerunForm(answer, this.#view, rerun),
      feedbackForm(answer, again, () => this.#showGist()),
    ];
  }

  #value(answer) {
    if (answer.status === "unanswerable") return element("p", { dir: "auto" }, answer.text);
    const qualifiers = [
      answer.warnings.some(isForecast) && "Forecast",
      answer.status !== "verified" && "Best guess",
    ];
    return resultView(answer, {
      qualifier: qualifiers.filter(Boolean).join(" · ") || null,
      downloads: (table, part) => wholeDownloads(answer.id, table, part),
    });
  }

  #alternatives(answer) {
    const item = ({ value, text, program }) => {
      const cite = async () => this.#view.visit((await runProgram(answer.tables, program)).evidence);
      return element(
        "li",
        {},
        resultView({ value, text }),
        program && button("Show its cells", () => reporting(cite), { class: "link" }),
        program && this.#code(program, answer, { open: false }),
      );
    };
    return element(
      "ol",
      { class: "alternatives", "aria-label": "Possible answers" },
      answer.alternatives.map(item),
    );
  }

  #code(program, { tables }, { open }) {
    const editor = codeEditor(program, tables, this.#view, (evidence) => {
      this.#edited = evidence;
      this.#cite();
    });
    const folded = fold(`Code (${program.language === "sql" ? "SQL" : program.language})`, editor);
    folded.open = open;
    return folded;
  }
}
