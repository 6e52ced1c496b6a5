// What went wrong, in plain words.

import { withControls } from "./advice.js";
import { byId, fill } from "./dom.js";

const OPENINGS = {
  no_table_found: "No table was found.",
  unreadable_file: "The file can't be read.",
  unsupported_format: "This kind of file isn't supported.",
  too_large: "That is too large.",
  code_failed: "The code failed.",
  time_limit: "That took too long.",
  memory_limit: "That needed too much memory.",
  forbidden: "The service refused this page.",
};
// The details of these are for programmers, or for whoever runs the service.
const IN_FULL = {
  unauthorized: "The service needs a key. Sign in to enter one.",
  not_found: "This was not found. It was removed, or it is stored under another key.",
  model_unavailable: "The model isn't answering. Try again in a while.",
  storage_unavailable: "The service can't reach its storage. Try again in a while.",
  stopping: "The service is restarting. Try again in a moment.",
  not_the_service: "Something other than the service replied. Reload the page.",
  overloaded: "The service is busy. Try again in a moment.",
  unreachable: "The service can't be reached. Check that it is running, and try again.",
  cut_off: "The connection broke before the answer came. Try again.",
};

export class Problem extends Error {
  constructor({ code, detail = "" }) {
    super(IN_FULL[code] ?? `${OPENINGS[code] ?? ""} ${detail}`.trim());
    this.code = code;
  }
}

export const isCancellation = (error) => error.name === "AbortError";

/** Runs what the user asked for, and shows its failure at the top. An error's `correct` can put it right. */
export async function reporting(action) {
  const banner = byId("problem");
  banner.hidden = true;
  try {
    await action();
  } catch (error) {
    if (isCancellation(error)) return;
    fill(banner, withControls(error.message, error.correct));
    banner.hidden = false;
    banner.scrollIntoView({ block: "nearest" });
  }
}
