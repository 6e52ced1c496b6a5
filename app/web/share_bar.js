// How far a download or a conversion has come. It is no live region, as it changes every second.

import { element } from "./dom.js";

export function shareBar(label) {
  const bar = element("progress", { "aria-label": label });
  const detail = element("span", { class: "hint" });
  const row = element("p", { class: "share", hidden: true }, bar, detail);
  const show = (progress) => {
    row.hidden = !progress?.detail;
    bar.value = progress?.share ?? 0;
    detail.textContent = progress?.detail ?? "";
  };
  return { row, show };
}
