// Reads files one after another, under a banner from which that can be cancelled.

import { announce, byId } from "./dom.js";

let line = Promise.resolve();
let cancellation = new AbortController();

export function whileReading(name, work) {
  const { signal } = cancellation;
  const turn = line.then(async () => {
    signal.throwIfAborted();
    byId("reading-name").textContent = `Reading ${name}…`;
    byId("reading").hidden = false;
    announce(`Reading ${name}`);
    try {
      return await work(signal);
    } finally {
      byId("reading").hidden = true;
    }
  });
  line = turn.catch(() => {});
  return turn;
}

/** Resolves once the files that were given so far are read, or have failed. */
export const readingDone = () => line;

export function stopReading() {
  cancellation.abort();
  cancellation = new AbortController();
}

byId("stop-reading").addEventListener("click", stopReading);
