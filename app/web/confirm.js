// Asks before anything is deleted.

import { byId } from "./dom.js";

const dialog = byId("confirm-dialog");

// The second click of a double-click may land on a button that the first has just put there.
dialog.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());

export function confirmed(question, consequence) {
  byId("confirm-title").textContent = question;
  byId("confirm-text").textContent = `${consequence} This can't be undone.`;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "remove"), { once: true }),
  );
}
