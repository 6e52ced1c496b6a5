// A table whose rows are fetched a page at a time.

import { announce, button, element, fill } from "./dom.js";

export const PAGE_ROWS = 20;

/** `fetchPage(cursor)` gives `{rows, row_count, next}`, and `tableOf(page)` what to show of it. */
export function pagedRows(label, fetchPage, tableOf) {
  const frame = element("div", { class: "values rows", tabindex: 0, role: "region", "aria-label": label });
  const position = element("span", { class: "hint" });
  const fault = element("p", { class: "notice fault", role: "alert", hidden: true });
  /** Where each page up to the one in view begins. */
  let trail = [];
  let following = null;
  let turns = 0;
  const earlier = button("Previous", () => trail.length > 1 && show(trail.slice(0, -1)));
  const later = button("Next", () => following && show([...trail, following]));
  earlier.hidden = later.hidden = frame.hidden = true;

  async function show(wanted) {
    const turn = ++turns;
    const { cursor, skipped } = wanted.at(-1);
    position.textContent ||= "Loading…";
    try {
      const page = await fetchPage(cursor);
      if (turn !== turns) return;
      const last = skipped + page.rows.length;
      [trail, following] = [wanted, page.next && { cursor: page.next, skipped: last }];
      fill(frame, tableOf(page));
      [frame.hidden, fault.hidden] = [!page.rows.length, true];
      frame.scrollTo(0, 0);
      const [from, to, all] = [skipped + 1, last, page.row_count].map((count) => count.toLocaleString("en"));
      position.textContent = page.rows.length ? `${from}–${to} of ${all}` : "There are no rows.";
      announce(`${label}: ${position.textContent}`);
      // A button that is truly disabled would lose the focus.
      earlier.ariaDisabled = trail.length > 1 ? null : "true";
      later.ariaDisabled = following ? null : "true";
      earlier.hidden = later.hidden = trail.length === 1 && !following;
    } catch (error) {
      if (turn !== turns) return;
      if (!trail.length) position.textContent = "";
      [fault.textContent, fault.hidden] = [error.message, false];
    }
  }

  return {
    element: element(
      "div",
      { class: "paged" },
      frame,
      element("p", { class: "buttons" }, position, earlier, later),
      fault,
    ),
    start: () => show([{ cursor: null, skipped: 0 }]),
    /** Starts when the fold is opened, and again at each opening until a page has come. */
    startWith(folded) {
      folded.addEventListener("toggle", () => folded.open && !trail.length && this.start());
      return folded;
    },
  };
}
