// The ways to take a table away: as a file, or through the clipboard.

import { fetchDownload, fetchFileOf } from "./api.js";
import { copyTable } from "./clipboard.js";
import { announce, button, counted, element } from "./dom.js";
import { reporting } from "./problems.js";

const FORMATS = {
  xlsx: { label: "Download Excel", title: "For a spreadsheet: it keeps leading zeros, units and dates" },
  csv: { label: "CSV", title: "For programs: a spreadsheet may change its values" },
};
const SAY_COPIED_MILLISECONDS = 2000;

/** A stored answer's whole result. A plain link couldn't send the key. */
export function wholeDownloads(id, table, part) {
  return links(table, part ?? "answer", (format) => fetchDownload(id, format, part));
}

/** For a result that the service doesn't store: a run's, or one reading's of an ambiguous question. */
export function ownDownloads(table) {
  const files = links(table, "result", (format) => fetchFileOf(table, format));
  return isCut(table)
    ? [...files, ` (the files also hold only ${counted(table.rows.length, "row")})`]
    : files;
}

const isCut = ({ rows, count }) => count > rows.length;

function links(table, name, fetchFile) {
  const files = Object.entries(FORMATS).map(([format, { label, title }]) => {
    const download = async () => {
      if (link.ariaDisabled) return;
      [link.ariaDisabled, link.textContent] = ["true", "Preparing…"];
      announce("Preparing the download.");
      await reporting(async () => save(await fetchFile(format), `${name}.${format}`));
      [link.ariaDisabled, link.textContent] = [null, label];
    };
    const link = button(label, download, { class: "link", title });
    return link;
  });
  return [copyLink(table), ...files].flatMap((link) => [" · ", link]);
}

function copyLink(table) {
  const label = isCut(table) ? `Copy the first ${counted(table.rows.length, "row")}` : "Copy";
  const copy = () => {
    copyTable(table);
    link.textContent = "Copied";
    announce("Copied.");
    setTimeout(() => (link.textContent = label), SAY_COPIED_MILLISECONDS);
  };
  const link = button(label, () => reporting(copy), { class: "link" });
  return link;
}

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
