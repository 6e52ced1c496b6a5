// Calls to the service. Addresses are relative, so that the page works behind a path prefix.

import { askForKey, currentKey } from "./key.js";
import { isCancellation, Problem } from "./problems.js";

/** In one question, or one filter. */
export const MOST_TABLES = 64;
const MOST_A_PAGE = 1000;
const TABLES_OFFERED = 100;
const ANSWERS_A_PAGE = 20;

export async function uploadFile(file, fields, signal) {
  const body = new FormData();
  body.append("file", file);
  for (const [name, value] of Object.entries(fields)) {
    body.append(name, typeof value === "string" ? value : JSON.stringify(value));
  }
  return (await parsed(call("v1/tables", { method: "POST", body, signal }))).tables;
}

export const readStoredFile = async (id, fields) =>
  (await parsed(send("POST", `v1/page/tables/${id}/readings`, fields))).tables;

/** Newest first. */
export const listTables = (metadata) => everyPage("tables", { metadata: JSON.stringify(metadata) });

/** The newest, of a collection that has very many. */
export const tablesIn = async (collection) =>
  (await get("v1/tables", { collection, limit: MOST_A_PAGE })).tables;

/** The best matches, or with no words the newest. */
export const searchTables = async (q) => (await get("v1/tables", { q, limit: TABLES_OFFERED })).tables;

/** Those that are still stored, in the order of `ids`. */
export async function storedTables(ids) {
  return (await Promise.all(ids.map((id) => get(`v1/tables/${id}`).catch(nullIfGone)))).filter(Boolean);
}

export const deleteTable = (id) => call(`v1/tables/${id}`, { method: "DELETE" }).catch(nullIfGone);

export function deleteTables(metadata) {
  return call(`v1/tables?${given({ metadata: JSON.stringify(metadata) })}`, { method: "DELETE" });
}

export const listCollections = () => everyPage("collections");

export const fetchCollection = (id) => get(`v1/collections/${id}`);

export const createCollection = (fields) => parsed(send("POST", "v1/collections", fields));

export const changeCollection = (id, fields) => parsed(send("PATCH", `v1/collections/${id}`, fields));

export const deleteCollection = (id) => call(`v1/collections/${id}`, { method: "DELETE" });

export const listAnswers = (wanted) => get("v1/answers", { limit: ANSWERS_A_PAGE, ...wanted });

/** A page of the answers that list any of these tables. Ids are in order of time, so one cursor serves all. */
export async function answersOn(tables, cursor) {
  const groups = Map.groupBy(tables, (_, at) => Math.floor(at / MOST_TABLES)).values();
  const pages = await Promise.all(
    [...groups].map((group) => listAnswers({ table: group.map(({ id }) => id), cursor })),
  );
  // Past the first listing to end early, answers would be missing.
  const next = pages.reduce((latest, page) => (page.next > latest ? page.next : latest), "");
  const byId = new Map(pages.flatMap(({ answers }) => answers.map((answer) => [answer.id, answer])));
  const ids = [...byId.keys()].filter((id) => id >= next).sort();
  return { answers: ids.reverse().map((id) => byId.get(id)), next: next || null };
}

export const fetchAnswer = (id) => get(`v1/answers/${id}`);

export const rerunAnswer = (id, tables) => parsed(send("POST", `v1/answers/${id}/rerun`, { tables }));

export function fetchGrid(id, place, signal) {
  return parsed(call(`v1/tables/${id}/grid?${new URLSearchParams(place)}`, { signal }));
}

export const fetchEvidence = (id, wanted) => get(`v1/answers/${id}/evidence`, wanted);

export const fetchLabels = (id, wanted) => get(`v1/answers/${id}/labels`, wanted);

export const sendFeedback = (id, feedback) => parsed(send("POST", `v1/answers/${id}/feedback`, feedback));

export const fetchDownload = (id, format, part) =>
  fileIn(call(`v1/answers/${id}/download?${given({ format, part })}`));

export function fetchFileOf({ columns, rows, units }, format) {
  return fileIn(send("POST", "v1/page/files", { columns, rows, units, format }));
}

export function runProgram(tables, program) {
  const references = tables.map(({ id, name }) => ({ id, name }));
  return parsed(send("POST", "v1/runs", { tables: references, ...program }));
}

export function nullIfGone(error) {
  if (error.code !== "not_found") throw error;
  return null;
}

/** Resolves to the Answer. Aborting closes the connection, which stops the service's work. */
export async function streamAnswer(request, { onStep, onProgress }, signal) {
  const response = await send("POST", "v1/answers/stream?progress=true", request, signal);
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

const get = (path, fields = {}) => parsed(call(`${path}?${given(fields)}`));

async function everyPage(kind, wanted, cursor) {
  const { [kind]: items, next } = await get(`v1/${kind}`, { ...wanted, limit: MOST_A_PAGE, cursor });
  return next ? items.concat(await everyPage(kind, wanted, next)) : items;
}

function send(method, path, request, signal) {
  const body = JSON.stringify(request, (_, value) =>
    typeof value === "bigint" ? JSON.rawJSON(value) : value,
  );
  return call(path, { method, body, headers: { "Content-Type": "application/json" }, signal });
}

async function call(path, options = {}) {
  for (;;) {
    const key = currentKey();
    const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
    const response = await fetch(path, { ...options, headers }).catch((error) => {
      throw isCancellation(error) ? error : new Problem({ code: "unreachable" });
    });
    if (response.ok) return response;
    if (response.status !== 401) throw await problemIn(response);
    // Another request may have had the key entered meanwhile.
    if (key === currentKey() && !(await askForKey({ refused: Boolean(key) }))) {
      throw new Problem({ code: "unauthorized" });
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

/** Leaves out what is empty, and repeats the name of an array. */
function given(fields) {
  const pairs = Object.entries(fields).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  return new URLSearchParams(pairs.filter(([, value]) => value));
}

async function fileIn(reply) {
  return (await reply).blob().catch(() => {
    throw new Problem({ code: "cut_off" });
  });
}

async function parsed(reply) {
  const text = await (await reply).text();
  try {
    return parseJson(text);
  } catch {
    // A proxy's sign-in page comes with status 200, and the parser's message would quote it.
    throw new Problem({ code: "not_the_service" });
  }
}

/** An integer past 2^53 would lose its last digits as a Number. */
function parseJson(text) {
  return JSON.parse(text, (_, value, { source } = {}) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source)
      ? BigInt(source)
      : value,
  );
}
