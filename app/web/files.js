// The ways to bring files in: choosing, dropping and pasting.

import { byId } from "./dom.js";
import { exampleFile } from "./example.js";
import { reporting } from "./problems.js";

/** By file: how the user said to read it, after it couldn't be read. */
const readings = new WeakMap();

export const readingOf = (file) => readings.get(file) ?? {};

/** Calls `open` with the user's files. It may throw an error whose `file` is the one at fault. */
export function onFiles(open) {
  const take = (given) => given.length && reporting(() => openOrOfferCorrection([...given]));
  const openOrOfferCorrection = (files) =>
    open(files).catch((error) => {
      const correct = (chosen) => {
        readings.set(error.file, { ...readingOf(error.file), ...chosen });
        take(files);
      };
      throw error.file ? Object.assign(error, { correct }) : error;
    });
  const picker = byId("files");
  for (const id of ["choose", "add"]) byId(id).addEventListener("click", () => picker.click());
  byId("example").addEventListener("click", () => reporting(async () => open([await exampleFile()])));
  picker.addEventListener("change", () => {
    take(picker.files);
    picker.value = "";
  });
  for (const kind of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(kind, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dragging", kind === "dragover");
      if (kind === "drop") take(event.dataTransfer.files);
    });
  }
  document.addEventListener("paste", ({ clipboardData, target }) => {
    if (!target.closest?.("dialog, input, textarea")) take(pastedFiles(clipboardData));
  });
}

/** A spreadsheet offers its cells as HTML too, which keeps the merges. One line of text is no table. */
function pastedFiles(clipboard) {
  const [html, text] = [clipboard.getData("text/html"), clipboard.getData("text/plain")];
  if (/<table[\s>]/i.test(html)) return [new File(["\ufeff", html], "pasted.html")];
  return text.trim().includes("\n") ? [new File([text], "pasted.txt")] : clipboard.files;
}
