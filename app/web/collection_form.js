// The dialog in which a collection is made or changed: its name, tables, definitions and kept programs.

import { changeCollection, createCollection, searchTables, storedTables } from "./api.js";
import { byId, element, fill, titleOf } from "./dom.js";
import { withoutEarlierReadings } from "./uploads.js";

const SEARCH_AFTER_MILLISECONDS = 250;
const dialog = byId("collection-dialog");
const form = dialog.querySelector("form");
const { title, definitions, search, approved, save, cancel } = form.elements;
const fault = byId("collection-fault");
/** By id. They stay in the list whatever is searched for. */
let ticked = new Map();
let searching;

/** Resolves to the saved collection, or to null. A new one starts with `tables` ticked. */
export async function editCollection(collection, tables = []) {
  const own = collection ? await storedTables(collection.tables) : tables;
  ticked = new Map(own.map((table) => [table.id, table]));
  [title.value, definitions.value, search.value] = [
    collection?.name ?? "",
    collection?.definitions ?? "",
    "",
  ];
  const hasFilter = Object.keys(collection?.metadata ?? {}).length > 0;
  byId("collection-title").textContent = collection ? "Edit the collection" : "New collection";
  byId("collection-filter").hidden = !hasFilter;
  byId("collection-filter").querySelector("code").textContent = JSON.stringify(collection?.metadata);
  fill(byId("collection-approved"), collection?.approved.map(approval));
  approved.hidden = !collection?.approved.length;
  fault.hidden = true;
  await showTables();
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(null);
    form.onsubmit = (event) => {
      event.preventDefault();
      if (save.ariaDisabled) return;
      inDialog(async () => {
        if (!ticked.size && !hasFilter) throw new Error("Tick at least one table.");
        save.ariaDisabled = "true";
        resolve(await saved(collection).finally(() => (save.ariaDisabled = null)));
        dialog.close();
      });
    };
  });
}

/** Only what was changed is sent, so that a colleague's change to the rest stays. */
function saved(collection) {
  const fields = { name: title.value.trim(), tables: [...ticked.keys()], definitions: definitions.value };
  if (!collection) return createCollection(fields);
  const isChanged = ([name, value]) => String(value) !== String(collection[name]);
  const changes = Object.fromEntries(Object.entries(fields).filter(isChanged));
  const forget = collection.approved.filter((_, at) => !approved.elements[at].checked);
  return changeCollection(collection.id, { ...changes, forget });
}

function approval(question) {
  const tick = element("input", { type: "checkbox", checked: true });
  return element("label", {}, tick, element("span", { dir: "auto" }, question));
}

async function showTables() {
  const words = search.value;
  const found = withoutEarlierReadings(await searchTables(words.trim()));
  if (words !== search.value) return;
  const tables = [...ticked.values(), ...found.filter(({ id }) => !ticked.has(id))];
  fill(byId("collection-tables"), tables.map(choice));
}

function choice(table) {
  const onchange = ({ target }) => (target.checked ? ticked.set(table.id, table) : ticked.delete(table.id));
  const day = new Date(table.created_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return element(
    "label",
    {},
    element("input", { type: "checkbox", checked: ticked.has(table.id), onchange }),
    element("span", { dir: "auto" }, titleOf(table)),
    element("small", { class: "hint" }, [table.source.file, day].filter(Boolean).join(" · ")),
  );
}

/** A failure is shown in the dialog, which keeps what was typed. */
async function inDialog(action) {
  fault.hidden = true;
  await action().catch((error) => ([fault.textContent, fault.hidden] = [error.message, false]));
}

cancel.addEventListener("click", () => dialog.close());
search.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
search.addEventListener("input", () => {
  clearTimeout(searching);
  searching = setTimeout(() => inDialog(showTables), SEARCH_AFTER_MILLISECONDS);
});
