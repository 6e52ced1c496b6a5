"""Uses a client that openapi-python-client made. Arguments: the service's URL, a key, a file, a question."""

import json
import sys
from pathlib import Path

from generated import AuthenticatedClient
from generated.api.answers import ask, create_answer, stream_answer
from generated.api.tables import get_table, list_tables, upload_tables
from generated.models import AnswerRequest, AskForm, TableInput, UploadForm
from generated.types import File

url, key, path, question = sys.argv[1:]
client = AuthenticatedClient(url, token=key, raise_on_unexpected_status=True)
file = File(Path(path).read_bytes(), file_name="sales.csv")

(table,) = upload_tables.sync(client=client, body=UploadForm(file=file, metadata='{"by": "python"}')).tables
answer = create_answer.sync(
    client=client, body=AnswerRequest(question=question, tables=[TableInput(id=table.id)])
)
at_once = ask.sync(client=client, body=AskForm(question=question, file=[file], store=False))
found = list_tables.sync(client=client, q="kettle", metadata='{"by": "python"}')
events = stream_answer.sync(
    client=client, body=AnswerRequest(question=question, tables=[TableInput(id=table.id)])
)
seen = {
    "answer": [answer.status, answer.value, answer.evidence[0].range_],
    "at_once": at_once.value,
    "streamed": "event: answer" in events,
    "found": [one.id for one in found.tables] == [table.id],
    "error": get_table.sync("tbl_0", client=client).code,
}
print(json.dumps(seen))
