// Hands files to the browser to save.

import { fetchDownload } from "./api.js";
import { csvOf } from "./csv.js";
import { announce, button, counted, element } from "./dom.js";
import { reporting } from "./problems.js";

const FORMATS = { xlsx: "Excel", csv: "CSV" };

/** A stored answer's whole result. A plain link couldn't send the key. */
export function wholeDownloads(id, part) {
  return Object.entries(FORMATS).flatMap(([format, label]) => {
    const download = async () => {
      if (link.ariaDisabled) return;
      [link.ariaDisabled, link.textContent] = ["true", `Preparing ${label}…`];
      announce("Preparing the download.");
      await reporting(async () =>
        save(await fetchDownload(id, format, part), `${part ?? "answer"}.${format}`),
      );
      [link.ariaDisabled, link.textContent] = [null, `Download ${label}`];
    };
    const link = button(`Download ${label}`, download, { class: "link" });
    return [" · ", link];
  });
}

/** For a result that the service doesn't store: a run's, or one reading's of an ambiguous question. */
export function ownDownload({ columns, rows, count }) {
  const label = count > rows.length ? `Download the first ${counted(rows.length, "row")}` : "Download CSV";
  return [" · ", button(label, () => save(csvOf([columns, ...rows]), "result.csv"), { class: "link" })];
}

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
