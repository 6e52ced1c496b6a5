// An upload is the tables of one conversation. Their metadata lets the page find them again.

import { deleteTable, deleteTables, listTables, readStoredFile, uploadFile } from "./api.js";
import { readingOf } from "./files.js";
import { Problem } from "./problems.js";

const FROM_PAGE = { uploaded_with: "page" };

const tagOf = (upload) => ({ ...FROM_PAGE, upload });
/** Ids are in order of time, and a table that was read again keeps the place of the first. */
const placeOf = ({ id, metadata }) => String(metadata.place ?? id);

export const newId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

/** The ids of its earlier readings, which are kept for the answers that they gave. */
export const replacedBy = ({ metadata }) => (Array.isArray(metadata.replaces) ? metadata.replaces : []);

export function withoutEarlierReadings(tables) {
  const earlier = new Set(tables.flatMap(replacedBy));
  return tables.filter(({ id }) => !earlier.has(id));
}

/** Gives the new tables. Where one file fails, none is kept. */
export async function addFiles(upload, files, signal) {
  const [metadata, tables] = [{ ...tagOf(upload), batch: newId() }, []];
  for (const file of files) {
    try {
      const reading = readingOf(file);
      tables.push(
        ...(await uploadFile(file, { metadata: { ...metadata, chosen: reading }, reading }, signal)),
      );
    } catch (error) {
      if (tables.length || signal.aborted) await deleteTables(metadata);
      if (error instanceof Problem) Object.assign(error, { file, message: `${file.name}: ${error.message}` });
      throw error;
    }
  }
  return tables;
}

export const removeUpload = (upload) => deleteTables(tagOf(upload));

/** With its earlier readings, but for those that another table was read from too. */
export async function removeTable(table, others) {
  const shared = new Set(others.flatMap(replacedBy));
  for (const id of replacedBy(table)) if (!shared.has(id)) await deleteTable(id);
  await deleteTable(table.id);
}

/** In the order in which they were read, and with the earlier readings. */
export async function tablesOf(upload) {
  const tables = await listTables(tagOf(upload));
  return tables.reverse().sort((a, b) => placeOf(a).localeCompare(placeOf(b)));
}

/** Each upload's id and tables, newest first. */
export async function storedUploads() {
  // Removing an upload that has no id would match every upload.
  const tables = (await listTables(FROM_PAGE)).filter(({ metadata }) => typeof metadata.upload === "string");
  return [...Map.groupBy(withoutEarlierReadings(tables), ({ metadata }) => metadata.upload)];
}

/** Gives the tables that take this one's place. `chosen` holds all of the user's corrections. */
export function readAgain(table, chosen, signal) {
  const { sheet, table: number } = table.reading;
  // A range says where the table is, and its number on the sheet serves again once the range is cleared.
  const onSheet = table.metadata.on_sheet ?? number;
  const reading = { sheet, table: chosen.range ? null : (number ?? onSheet), ...chosen };
  const replaces = [...replacedBy(table), table.id];
  const metadata = { ...table.metadata, place: placeOf(table), on_sheet: onSheet, chosen, replaces };
  return readFileOf(table, { name: table.name, metadata, reading }, signal);
}

export function readSheet(table, sheet, signal) {
  return readFileOf(table, { metadata: tagOf(table.metadata.upload), reading: { sheet } }, signal);
}

/** The request is left to finish, since only its reply says what there is to take back. */
function readFileOf(table, fields, signal) {
  const sent = readStoredFile(table.id, fields);
  const cancelled = new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  return Promise.race([sent, cancelled]).catch((error) => {
    sent.then((tables) => Promise.all(tables.map(({ id }) => deleteTable(id)))).catch(() => {});
    throw error;
  });
}
