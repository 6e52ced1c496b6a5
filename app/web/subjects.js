// What a conversation can be about: an upload, a collection, or the tables of one stored answer.
//
// Each has an `address`, its `tables`, and `load()` to fetch them. `scope(lead)` gives the fields that say
// what a question is about, `history(cursor)` a page of answers, and `resumesFrom(answers)` the answer that
// the first question follows.

import {
  answersOn,
  changeCollection,
  fetchAnswer,
  fetchCollection,
  listAnswers,
  MOST_TABLES,
  storedTables,
  tablesIn,
} from "./api.js";
import { Problem } from "./problems.js";
import { addFiles, newId, replacedBy, tablesOf, withoutEarlierReadings } from "./uploads.js";

export async function subjectAt(address) {
  const Kind = { col: Collection, ans: StoredAnswer }[/^([a-z]+)_\w+$/.exec(address)?.[1]] ?? Upload;
  const subject = new Kind(address);
  await subject.load();
  return subject;
}

/** A table that was made of several is not stored itself. */
const storedIds = (tables) => tables.flatMap(({ id, stacked }) => (stacked.length ? stacked : id));

/** The ids of those that it read, or of all that it was asked about if it has no one reading. */
export function tablesBehind({ tables, status }) {
  const read = tables.filter(({ used }) => used);
  return storedIds(read.length && status !== "ambiguous" ? read : tables);
}

class SomeTables {
  tables = [];
  /** Earlier readings of them. */
  outdated = [];

  constructor(address) {
    this.address = address;
  }

  get asksAll() {
    return this.tables.length <= MOST_TABLES;
  }

  get prompt() {
    return this.tables.length > 1 && this.asksAll
      ? `Ask about these ${this.tables.length} tables`
      : "Ask about this table";
  }

  /** A question that names no table is taken to be about the first, so the one that the user chose leads. */
  scope(leadId) {
    const lead =
      this.tables.find((table) => [table.id, ...replacedBy(table)].includes(leadId)) ?? this.tables[0];
    const others = this.asksAll ? this.tables.filter((table) => table !== lead) : [];
    return { tables: [lead, ...others].map(({ id }) => ({ id })) };
  }

  history(cursor) {
    return answersOn([...this.tables, ...this.outdated], cursor);
  }
}

export class Upload extends SomeTables {
  constructor(address = newId()) {
    super(address);
  }

  async load() {
    const all = await tablesOf(this.address);
    if (!all.length) throw new Problem({ code: "not_found" });
    this.tables = withoutEarlierReadings(all);
    this.outdated = all.filter((table) => !this.tables.includes(table));
  }

  add(files, signal) {
    return addFiles(this.address, files, signal);
  }

  resumesFrom(answers) {
    return answers[0];
  }
}

class StoredAnswer extends SomeTables {
  #answer;

  async load() {
    this.#answer = await fetchAnswer(this.address);
    this.tables = await storedTables(storedIds(this.#answer.tables));
    if (!this.tables.length)
      throw new Error(`That answer has no table to show. It said: ${this.#answer.text}`);
  }

  async history(cursor) {
    const page = await super.history(cursor);
    const others = page.answers.filter(({ id }) => id !== this.address);
    const isOnPage = others.length < page.answers.length;
    return cursor
      ? { ...page, answers: others }
      : { ...page, answers: isOnPage ? page.answers : [...others, this.#answer] };
  }

  /** One that was asked in a collection is followed there, so that the definitions still hold. */
  scope(leadId) {
    const { collection } = this.#answer;
    return collection ? { collection } : super.scope(leadId);
  }

  resumesFrom() {
    return this.#answer;
  }
}

export class Collection {
  tables = [];
  outdated = [];
  record;

  constructor(address) {
    this.address = address;
  }

  get prompt() {
    return `Ask about ${this.record.name}`;
  }

  async load() {
    this.record = await fetchCollection(this.address);
    this.tables = (await tablesIn(this.address)).reverse();
    if (!this.tables.length) throw new Error(`“${this.record.name}” has no tables. Edit it to choose some.`);
  }

  scope() {
    return { collection: this.address };
  }

  history(cursor) {
    return listAnswers({ collection: this.address, cursor });
  }

  /** The files are an upload of their own too, from which they can be corrected and removed. */
  async add(files, signal) {
    const added = await addFiles(newId(), files, signal);
    const { tables } = await fetchCollection(this.address);
    await changeCollection(this.address, { tables: [...tables, ...added.map(({ id }) => id)] });
    return added;
  }

  /** Its latest answer may be a colleague's. */
  resumesFrom() {
    return null;
  }
}
