// Uses a client that @hey-api/openapi-ts made. Arguments: the service's URL, a key, a file, a question.
import { readFileSync } from "node:fs";
import { ask, createAnswer, getTable, listTables, streamAnswer, uploadTables } from "./generated/index";
import { client } from "./generated/client.gen";

async function main(baseUrl: string, key: string, path: string, question: string) {
  client.setConfig({ baseUrl, auth: key });
  const file = new File([readFileSync(path, "utf8")], "sales.csv");
  const metadata = JSON.stringify({ by: "typescript" });

  const uploaded = await uploadTables({ body: { file, metadata }, throwOnError: true });
  const { id } = uploaded.data.tables[0];
  const { data: answer } = await createAnswer({ body: { question, tables: [{ id }] }, throwOnError: true });
  const atOnce = await ask({ body: { question, file: [file], store: false }, throwOnError: true });
  const found = await listTables({ query: { q: "kettle", metadata }, throwOnError: true });
  const missing = await getTable({ path: { id: "tbl_0" } });
  const { stream } = await streamAnswer({ body: { question, tables: [{ id }] } });
  let streamed;
  for await (const data of stream) if (typeof data === "object" && "evidence" in data) streamed = data.value;
  const seen = {
    answer: [answer.status, answer.value, answer.evidence[0].range],
    at_once: atOnce.data.value,
    streamed: streamed === answer.value,
    found: found.data.tables.map((table) => table.id).join() === id,
    error: missing.error?.code,
  };
  console.log(JSON.stringify(seen));
}

main(...(process.argv.slice(2) as [string, string, string, string]));
