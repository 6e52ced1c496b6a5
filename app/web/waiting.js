// What a question is busy with, and for how long it has run.

import { announce, button, element } from "./dom.js";
import { shareBar } from "./share_bar.js";

// A screen reader hears only of what lasts, so most steps pass in silence.
const LASTING_MILLISECONDS = 5000;

export class Waiting {
  #activity = element("span", { class: "activity" }, "Sending the question");
  #reason = element(
    "p",
    { class: "hint", hidden: true },
    "Your question will start when the model is ready.",
  );
  #share = shareBar("Getting the model ready");
  #clock;
  #lasting;
  #announced;

  constructor(cancel, note) {
    // A timer is read out on request, and never by itself.
    const [time, started] = [element("span", { role: "timer", "aria-label": "Time so far" }), Date.now()];
    this.#clock = setInterval(() => (time.textContent = duration(Date.now() - started)), 1000);
    const spinner = element("span", { class: "spinner", "aria-hidden": "true" });
    const line = element("p", { class: "progress" }, spinner, this.#activity, time, button("Cancel", cancel));
    const said = note && element("p", { class: "hint" }, note);
    this.element = element("div", { class: "waiting" }, said, line, this.#share.row, this.#reason);
  }

  show(progress) {
    const { stage, activity } = progress;
    this.#share.show(progress);
    this.#reason.hidden = stage !== "model";
    if (activity === this.#activity.textContent) return;
    this.#activity.textContent = activity;
    clearTimeout(this.#lasting);
    if (activity === this.#announced) return;
    this.#lasting = setTimeout(() => announce((this.#announced = activity)), LASTING_MILLISECONDS);
  }

  stop() {
    clearInterval(this.#clock);
    clearTimeout(this.#lasting);
  }
}

function duration(milliseconds) {
  const seconds = Math.round(milliseconds / 1000);
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}
