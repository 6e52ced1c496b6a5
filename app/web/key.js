// The API key: asked for when the service wants one, and kept until the tab closes or the user signs out.

import { byId } from "./dom.js";
import { forgetAll, keep, kept } from "./tab_memory.js";

// No address has a space, so no conversation is kept under this name.
const KEPT_AS = "API key";
const dialog = byId("key-dialog");
const form = dialog.querySelector("form");
let asking = null;

export const currentKey = () => kept(KEPT_AS);

/** Resolves to whether a key was entered. Requests that are refused together share one dialog. */
export async function askForKey({ refused }) {
  const key = await (asking ??= enteredKey(refused));
  if (key) keep(KEPT_AS, key);
  showButtons(true);
  return Boolean(key);
}

function enteredKey(refused) {
  byId("key-refused").hidden = !refused;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    const closed = () => {
      resolve(dialog.returnValue === "use" && form.elements.key.value.trim());
      form.reset();
      asking = null;
    };
    dialog.addEventListener("close", closed, { once: true });
  });
}

function showButtons(isKeyNeeded) {
  byId("change-key").hidden = !isKeyNeeded;
  byId("change-key").textContent = currentKey() ? "Change key" : "Sign in";
  byId("sign-out").hidden = !currentKey();
}

/** Another key may be another tenant's, so nothing of this one's stays open or remembered. */
function startOver(key) {
  const wasSignedIn = Boolean(currentKey());
  forgetAll();
  if (key) keep(KEPT_AS, key);
  if (wasSignedIn) history.replaceState(null, "", "#");
  location.reload();
}

showButtons(Boolean(currentKey()));
byId("sign-out").addEventListener("click", () => startOver(null));
byId("change-key").addEventListener("click", async () => {
  const key = await enteredKey(false);
  if (key && key !== currentKey()) startOver(key);
});
