// Calls to the service. Addresses are relative, so that the page works behind a path prefix.

import { askForKey, currentKey } from "./key.js";
import { isCancellation, Problem } from "./problems.js";

export async function uploadFile(file, fields, signal) {
  const body = new FormData();
  body.append("file", file);
  for (const [name, value] of Object.entries(fields)) {
    body.append(name, typeof value === "string" ? value : JSON.stringify(value));
  }
  return (await parsed(call("v1/tables", { method: "POST", body, signal }))).tables;
}

/** Newest first. */
export async function listTables(metadata, cursor) {
  const query = new URLSearchParams({
    metadata: JSON.stringify(metadata),
    limit: 1000,
    ...(cursor && { cursor }),
  });
  const { tables, next } = await parsed(call(`v1/tables?${query}`));
  return next ? tables.concat(await listTables(metadata, next)) : tables;
}

export function deleteTable(id) {
  return call(`v1/tables/${id}`, { method: "DELETE" });
}

export function deleteTables(metadata) {
  const query = new URLSearchParams({ metadata: JSON.stringify(metadata) });
  return call(`v1/tables?${query}`, { method: "DELETE" });
}

export function fetchGrid(id, place, signal) {
  return parsed(call(`v1/tables/${id}/grid?${new URLSearchParams(place)}`, { signal }));
}

export const fetchEvidence = (id, wanted) => parsed(call(`v1/answers/${id}/evidence?${given(wanted)}`));

export const fetchLabels = (id, wanted) => parsed(call(`v1/answers/${id}/labels?${given(wanted)}`));

export const sendFeedback = (id, feedback) => post(`v1/answers/${id}/feedback`, feedback);

export async function fetchDownload(id, format, part) {
  const response = await call(`v1/answers/${id}/download?${given({ format, part })}`);
  return response.blob().catch(() => {
    throw new Problem({ code: "cut_off" });
  });
}

export function runProgram(tables, program) {
  const references = tables.map(({ id, name }) => ({ id, name }));
  return parsed(post("v1/runs", { tables: references, ...program }));
}

/** Resolves to the Answer. Aborting closes the connection, which stops the service's work. */
export async function streamAnswer(request, { onStep, onProgress }, signal) {
  const response = await post("v1/answers/stream?progress=true", request, signal);
  for await (const { event, data } of events(response.body)) {
    if (event === "step") onStep(data);
    if (event === "progress") onProgress(data);
    if (event === "answer") return data;
    if (event === "error") throw new Problem(data);
  }
  throw new Problem({ code: "cut_off" });
}

// EventSource can send neither a body nor a key.
async function* events(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (;;) {
    const { value, done } = await reader.read().catch((error) => {
      throw isCancellation(error) ? error : new Problem({ code: "cut_off" });
    });
    if (done) return;
    const blocks = (pending + value).split("\n\n");
    pending = blocks.pop();
    for (const lines of blocks.map((block) => block.split("\n"))) {
      const field = (name) => lines.find((line) => line.startsWith(name))?.slice(name.length);
      if (field("data: ")) yield { event: field("event: "), data: parseJson(field("data: ")) };
    }
  }
}

function post(path, request, signal) {
  const headers = { "Content-Type": "application/json" };
  return call(path, { method: "POST", body: JSON.stringify(request), headers, signal });
}

async function call(path, options = {}) {
  for (;;) {
    const key = currentKey();
    const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
    const response = await fetch(path, { ...options, headers }).catch((error) => {
      throw isCancellation(error) ? error : new Problem({ code: "unreachable" });
    });
    if (response.ok) return response;
    if (response.status !== 401 || !(await askForKey({ refused: Boolean(key) }))) {
      throw await problemIn(response);
    }
  }
}

async function problemIn(response) {
  const problem = await response.json().catch(() => null);
  // A proxy's errors are no problem documents.
  return new Problem(
    problem?.code ? problem : { detail: `The request failed with status ${response.status}.` },
  );
}

const given = (fields) => new URLSearchParams(Object.entries(fields).filter(([, value]) => value));

const parsed = async (reply) => parseJson(await (await reply).text());

/** An integer past 2^53 would lose its last digits as a Number. */
function parseJson(text) {
  return JSON.parse(text, (_, value, { source } = {}) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source)
      ? BigInt(source)
      : value,
  );
}
