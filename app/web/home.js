// The first screen's lists: the collections, uploads and answers that are stored.

import { deleteCollection, listAnswers, listCollections } from "./api.js";
import { editCollection } from "./collection_form.js";
import { confirmed } from "./confirm.js";
import { announce, button, byId, counted, element, fill } from "./dom.js";
import { reporting } from "./problems.js";
import { stopReading } from "./reading_banner.js";
import { badge, gistOf } from "./status.js";
import { removeUpload, storedUploads } from "./uploads.js";

const ANSWERS_AT_A_TIME = 10;
let moreFrom = null;

export async function showHome() {
  const [collections, uploads] = await Promise.all([listCollections(), storedUploads(), showAnswers()]);
  fill(byId("collection-list"), collections.map(collectionItem));
  fill(byId("stored-list"), uploads.map(uploadItem));
  byId("stored").hidden = !uploads.length;
  byId("collections").hidden = !(uploads.length || collections.length);
}

function item(address, name, facts, ...controls) {
  return element(
    "li",
    {},
    element("a", { href: `#${address}`, dir: "auto" }, name),
    element("span", { class: "hint", dir: "auto" }, facts.filter(Boolean).join(" · ")),
    element("span", { class: "buttons" }, controls),
  );
}

function removeButton(name, consequence, remove) {
  const onclick = async () => {
    if (!(await confirmed(`Remove “${name}”?`, consequence))) return;
    await remove();
    await showHome();
    announce(`${name} was removed.`);
    byId("choose").focus({ preventScroll: true });
  };
  return button("Remove", () => reporting(onclick), { "aria-label": `Remove ${name}` });
}

function uploadItem([upload, tables]) {
  const name = [...new Set(tables.map((table) => table.source.file ?? table.name))].reverse().join(", ");
  const time = new Date(tables[0].created_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const size = counted(tables.length, "table");
  const remove = () => {
    stopReading();
    return removeUpload(upload);
  };
  return item(
    upload,
    name,
    [size, time],
    removeButton(name, `This deletes ${size}, with the answers.`, remove),
  );
}

function collectionItem(collection) {
  const { id, name, tables, metadata, definitions } = collection;
  const edit = async () => (await editCollection(collection)) && showHome();
  const size = Object.keys(metadata).length ? "Tables by a filter" : counted(tables.length, "table");
  return item(
    id,
    name,
    [size, definitions.trim().split("\n")[0]],
    button("Edit", () => reporting(edit), { "aria-label": `Edit ${name}` }),
    removeButton(name, "This deletes its definitions and the code that it kept. Its tables stay.", () =>
      deleteCollection(id),
    ),
  );
}

function answerItem(answer) {
  const { id, question, status } = answer;
  return item(id, question, [gistOf(answer)], badge(status));
}

async function showAnswers(cursor) {
  const [verdict, list] = [byId("verdict").value, byId("recent-list")];
  const { answers, next } = await listAnswers({ limit: ANSWERS_AT_A_TIME, verdict, cursor });
  if (verdict !== byId("verdict").value || (cursor && cursor !== moreFrom)) return;
  fill(list, cursor ? [...list.children] : [], answers.map(answerItem));
  moreFrom = next;
  byId("more-recent").hidden = !next;
  byId("no-recent").hidden = list.children.length > 0;
  byId("recent").hidden = !(list.children.length || verdict);
}

async function newCollection() {
  const made = await editCollection(null);
  if (made) location.hash = made.id;
}

byId("verdict").addEventListener("change", () => reporting(showAnswers));
byId("more-recent").addEventListener("click", () => reporting(() => showAnswers(moreFrom)));
byId("new-collection").addEventListener("click", () => reporting(newCollection));
