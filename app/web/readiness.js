// Shows whether the model can answer, and keeps looking for as long as it can't.

import { byId } from "./dom.js";
import { shareBar } from "./share_bar.js";

const RETRY_MILLISECONDS = 3000;
const LOADING_MILLISECONDS = 1000;
const share = shareBar("Getting the model ready");
byId("readiness").append(share.row);
let timer;

export async function watchReadiness() {
  const state = await fetch("readyz")
    .then((response) => response.json())
    .catch(() => null);
  const [label, explanation] = inWords(state);
  say(byId("model"), label);
  say(byId("outage"), explanation);
  byId("model").classList.toggle("ready", Boolean(state?.ready));
  byId("readiness").hidden = !explanation;
  byId("readiness").classList.toggle("caution", !(state?.store && state.loading));
  share.show(state?.loading);
  clearTimeout(timer);
  if (state?.ready) return;
  timer = setTimeout(watchReadiness, state?.loading ? LOADING_MILLISECONDS : RETRY_MILLISECONDS);
}

/** A fault's `detail` is for whoever runs the service, and this page can be seen without a key. */
function inWords(state) {
  if (!state) return ["No connection", "The service can't be reached. This page will keep trying."];
  if (state.ready) return [state.model ?? "Ready", ""];
  if (!state.store)
    return ["Storage is down", "The service can't reach its storage. This page will keep trying."];
  if (state.loading) {
    const advice = "You can open a table and ask now: the question will wait for the model.";
    return ["Getting the model ready", `${state.loading.activity}. ${advice}`];
  }
  return ["Model not ready", "The model isn't answering. You can open a table in the meantime."];
}

// A screen reader would read out the same text each time it was set.
function say(region, text) {
  if (region.textContent !== text) region.textContent = text;
}
