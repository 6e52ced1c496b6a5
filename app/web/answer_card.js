// One question: its steps while they come, then its answer.

import { runProgram } from "./api.js";
import { assumptionList, clarifyForm } from "./choices.js";
import { codeEditor } from "./code_editor.js";
import { button, counted, element, fill, fold } from "./dom.js";
import { wholeDownloads } from "./downloads.js";
import { feedbackForm } from "./feedback.js";
import { reporting } from "./problems.js";
import { citedRanges, resultView } from "./result.js";
import { citedRows, labelledRows } from "./review.js";
import { badge, checkList, meaningOf } from "./status.js";
import { Waiting } from "./waiting.js";

const isForecast = ({ code }) => code === "forecast";

export class AnswerCard {
  #view;
  #mark = element("span");
  #body = element("div", { class: "card-body" });
  #steps = element("ol", { class: "steps", "aria-label": "Steps", tabindex: 0 });
  #summary;
  #waiting;
  #evidence = [];
  #edited = null;
  #tables;

  constructor(question, follows, tables, view, cancel) {
    [this.#view, this.#tables] = [view, tables];
    const subject = tables.length > 1 ? "All tables" : tables[0].name;
    const about = view.tables.length > 1 && element("small", {}, subject);
    const earlier = follows && element("small", {}, `Follows “${follows.question}”`);
    this.#summary = element(
      "summary",
      {},
      element("h3", { dir: "auto" }, about, earlier, question),
      this.#mark,
    );
    // Sharing a name keeps one card open at most, so that the grid's marks can only be its own.
    const attributes = { class: "card working", name: "answer", open: true };
    this.element = element("details", attributes, this.#summary, this.#body);
    this.#summary.addEventListener("click", () => {
      const evidence = this.element.open ? [] : (this.#edited ?? this.#evidence);
      reporting(() => view.cite(evidence));
    });

    this.#waiting = new Waiting(cancel);
    fill(this.#body, this.#steps, this.#waiting.element);
  }

  focus() {
    this.#summary.focus();
  }

  isAbout(table) {
    return this.#tables.includes(table);
  }

  collapse() {
    this.element.open = false;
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

  /** `reply` sends the user's words as a follow-up. `again` asks anew, and `explain` adds an explanation. */
  showAnswer(answer, { reply, again, explain }) {
    const { status, checks, warnings, usage, explanation, clarify } = answer;
    const failed = checks.filter(({ passed }) => !passed);
    const unsaid = warnings.filter(({ message }) => !failed.some(({ detail }) => detail?.includes(message)));
    const notice = ({ message }) => element("p", { class: "notice caution" }, message);
    const canExplain = !explanation && ["verified", "unverified"].includes(status);
    const cost = answer.cached ? "repeated from an earlier answer" : counted(usage.llm_calls, "model call");
    this.#finish(
      status,
      badge(status),
      status !== "ambiguous" && this.#value(answer),
      unsaid.filter(isForecast).map(notice),
      assumptionList(answer),
      explanation && element("p", { class: "explanation", dir: "auto" }, explanation),
      element(
        "p",
        { class: "meaning" },
        meaningOf(answer),
        canExplain && [" ", button("Explain this answer", explain, { class: "link" })],
      ),
      clarify && clarifyForm(clarify, reply),
      status === "ambiguous" && this.#alternatives(answer),
      status !== "unanswerable" && failed.length > 0 && checkList(failed),
      unsaid.filter((warning) => !isForecast(warning)).map(notice),
      labelledRows(answer, this.#view),
      status !== "ambiguous" && [citedRanges(answer.evidence, this.#view), citedRows(answer, this.#view)],
      status !== "ambiguous" && answer.program && this.#code(answer.program, answer, { open: true }),
      checks.length > 0 &&
        fold(`Checks: ${checks.length - failed.length} of ${checks.length} passed`, checkList(checks)),
      fold(
        `${counted(this.#steps.children.length, "step")} · ${usage.seconds.toFixed(1)} s · ${cost}`,
        this.#steps,
      ),
      feedbackForm(answer, again),
    );
    // Marking one reading's cells would take its side.
    this.#evidence = status === "ambiguous" ? [] : answer.evidence;
    this.#cite();
  }

  /** With no message, it was cancelled. */
  showFailure(message) {
    const { length } = this.#steps.children;
    this.#finish(
      "stopped",
      badge("stopped", message ? "Failed" : "Cancelled"),
      message && element("p", { class: "notice fault" }, message),
      length > 0 && fold(counted(length, "step"), this.#steps),
    );
  }

  #finish(kind, mark, ...parts) {
    this.#waiting.stop();
    if (this.#body.contains(document.activeElement)) this.focus();
    this.element.className = `card ${kind}`;
    fill(this.#mark, mark);
    fill(this.#body, ...parts);
  }

  #cite() {
    if (this.element.open) reporting(() => this.#view.cite(this.#edited ?? this.#evidence));
  }

  #value(answer) {
    if (answer.status === "unanswerable") return element("p", { dir: "auto" }, answer.text);
    const qualifiers = [
      answer.warnings.some(isForecast) && "Forecast",
      answer.status !== "verified" && "Best guess",
    ];
    return resultView(answer, {
      qualifier: qualifiers.filter(Boolean).join(" · ") || null,
      downloads: (_, part) => wholeDownloads(answer.id, part),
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
