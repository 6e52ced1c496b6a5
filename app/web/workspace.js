// The second screen: a subject's tables beside the conversation about them, and changes to those tables.

import { answersOn, changeCollection, deleteTable, listCollections } from "./api.js";
import { editCollection } from "./collection_form.js";
import { confirmed } from "./confirm.js";
import { Conversation } from "./conversation.js";
import { announce, byId } from "./dom.js";
import { reporting } from "./problems.js";
import { stopReading, whileReading } from "./reading_banner.js";
import { onCorrection, showReading } from "./reading_form.js";
import { Collection, Upload } from "./subjects.js";
import { showDescription } from "./table_description.js";
import { TableView } from "./table_view.js";
import { readAgain, readSheet, removeTable } from "./uploads.js";

export class Workspace {
  #subject = null;
  #view = new TableView((table) => this.#showing(table));
  #conversation = new Conversation(this.#view, (table) => this.#correctorOf(table));

  constructor() {
    onCorrection((chosen) => this.#readAgain(this.#view.table, chosen));
    byId("remove").addEventListener("click", () => reporting(() => this.#remove(this.#view.table)));
    byId("collect").addEventListener("click", () => reporting(() => this.#collect()));
    byId("edit-collection").addEventListener("click", () => reporting(() => this.#editCollection()));
  }

  get title() {
    return this.#subject.record?.name ?? this.#view.table.name;
  }

  takesFilesAt(address) {
    return this.#subject?.address === address && "add" in this.#subject;
  }

  /** A question that is running goes on, if the subject is the one that was open before. */
  async open(subject) {
    const isSame = subject.address === this.#subject?.address;
    if (!isSame) this.#conversation.suspend();
    this.#subject = subject;
    await this.#showTables(isSame ? this.#view.chosen : undefined);
    if (subject === this.#subject) await this.#conversation.open(subject);
  }

  async add(files, signal) {
    const subject = this.#subject;
    const [first] = await subject.add(files, signal);
    await this.#refresh(subject, first);
    announce(`${first.name} was added.`);
  }

  async #refresh(subject, wanted) {
    if (subject.address !== this.#subject.address) return;
    await this.#subject.load();
    await this.#showTables(wanted);
    await this.#conversation.open(this.#subject, { opensLatest: false });
  }

  async #showTables(wanted) {
    const subject = this.#subject;
    const isCollection = subject instanceof Collection;
    byId("collection").hidden = !isCollection;
    byId("collect").hidden = isCollection;
    byId("add").hidden = !("add" in subject);
    byId("collection-name").textContent = subject.record?.name;
    byId("definitions").textContent = subject.record?.definitions || "It has no definitions yet.";
    await this.#view.show(
      subject.tables,
      subject.tables.find(({ id }) => id === wanted?.id),
    );
  }

  /** Only an upload's tables are the page's own, to correct and to remove. */
  #owns({ id }) {
    return this.#subject instanceof Upload && this.#subject.tables.some((table) => table.id === id);
  }

  #correctorOf(table) {
    const correct = (chosen) => this.#readAgain(table, { ...table.metadata.chosen, ...chosen });
    return this.#owns(table) ? correct : null;
  }

  #showing(table) {
    const isOwn = this.#owns(table);
    byId("remove").hidden = byId("correction").hidden = byId("kept").hidden = !isOwn;
    byId("outdated").hidden = !this.#subject.outdated.some(({ id }) => id === table.id);
    showDescription(table, this.#correctorOf(table), isOwn && ((sheet) => this.#readSheet(table, sheet)));
    showReading(table);
    this.#conversation.showing(table);
  }

  #readAgain(table, chosen) {
    const subject = this.#subject;
    const work = async (signal) => {
      // A second click may come while the first is being carried out.
      if (!this.#owns(table)) return;
      const fresh = await readAgain(table, chosen, signal);
      if (this.#subject.address === subject.address) this.#conversation.suspend();
      try {
        await replaceInCollections(table, fresh);
        if (!(await answersOn([table])).answers.length) await deleteTable(table.id);
      } finally {
        await this.#refresh(subject, fresh[0]);
      }
    };
    return reporting(() => whileReading(table.name, work));
  }

  #readSheet(table, sheet) {
    const subject = this.#subject;
    const work = async (signal) => this.#refresh(subject, (await readSheet(table, sheet, signal))[0]);
    return reporting(() => whileReading(sheet, work));
  }

  async #remove(table) {
    const subject = this.#subject;
    const others = subject.tables.filter(({ id }) => id !== table.id);
    const consequence = "The answers that read it are deleted too, with those that followed them.";
    const rest = others.length ? " The other tables stay." : "";
    if (!(await confirmed(`Remove the table “${table.name}”?`, consequence + rest))) return;
    stopReading();
    this.#conversation.suspend();
    try {
      await removeTable(table, others);
    } catch (error) {
      await this.#conversation.open(subject);
      throw error;
    }
    announce(`${table.name} was removed.`);
    if (others.length) await this.#refresh(subject);
    else location.replace("#");
  }

  async #collect() {
    const made = await editCollection(null, this.#subject.tables);
    if (made) location.hash = made.id;
  }

  async #editCollection() {
    const subject = this.#subject;
    if (await editCollection(subject.record)) await this.#refresh(subject, this.#view.chosen);
  }
}

async function replaceInCollections(table, fresh) {
  const inItsPlace = (id) => (id === table.id ? fresh.map((made) => made.id) : id);
  for (const { id, tables } of await listCollections()) {
    if (tables.includes(table.id)) await changeCollection(id, { tables: tables.flatMap(inItsPlace) });
  }
}
