"""A team's monthly files, and the calls by which it uses them."""

import json
import re

from tests.support.pupils import by_stage

COLUMNS = "order,date,status,amount\n"
NET = "What is the net revenue?"
GLOSSARY = "Net revenue = amount, excluding cancelled orders.\nA big order is one of over 500."
PANDAS = "# uses: D1\ndf[df['status'] != 'cancelled']['amount'].sum()"
SQL = "SELECT SUM(amount) FROM df WHERE status <> 'cancelled'"


def month(number, *, kept=100, cancelled="cancelled"):
    rows = [("done", kept), ("done", 20), (cancelled, 7), ("done", 3)]
    lines = (
        f"o{number}{n},2025-{number:02}-1{n},{status},{amount}\n" for n, (status, amount) in enumerate(rows)
    )
    return COLUMNS + "".join(lines)


def choosing(words):
    """A reply in which `{name}` stands for the number under which that table was shown."""

    def reply(body):
        prompt = body["messages"][-1]["content"]
        shown = re.findall(r'^\[(\d+)\] (?:(?:[^\[\n].*\n)?Table "?|")([\w-]+)', prompt, re.MULTILINE)
        return words.format_map({name: number for number, name in shown})

    return reply


class Team:
    def __init__(self, service, model):
        self.service, self.model = service, model

    def script(self, choice="?", pandas=PANDAS, sql=SQL):
        self.model.script(by_stage(choice=choosing(choice), pandas=pandas, sql=sql))
        self.model.requests.clear()

    def call(self, method, path, body=None, **options):
        response = self.service.request(method, f"/v1/{path}", json=body, **options)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def upload(self, name, content, /, metadata=None, **fields):
        data = {"metadata": json.dumps({"team": True, "file": name} | (metadata or {})), **fields}
        return self.call("POST", "tables", files={"file": (f"{name}.csv", content)}, data=data)["tables"][0][
            "id"
        ]

    def replace(self, old, name, content):
        return self.upload(name, content, replace=json.dumps({"file": old}))

    def collect(self, **fields):
        whole = {"name": "Orders", "metadata": {"team": True}, "definitions": GLOSSARY}
        return self.call("POST", "collections", whole | fields)["id"]

    def ask(self, question=NET, **options):
        return self.call("POST", "answers", {"question": question, **options})

    def mark(self, answer, verdict, comment=None):
        return self.call("POST", f"answers/{answer['id']}/feedback", {"verdict": verdict, "comment": comment})

    def rerun(self, answer, *contents, **named):
        tables = [*({"content": c} for c in contents), *({"content": c, "name": n} for n, c in named.items())]
        return self.call("POST", f"answers/{answer['id']}/rerun", {"tables": tables})


def outcome(answer):
    return answer["status"], answer["value"]


def failed(answer):
    return {check["name"]: check["detail"] for check in answer["checks"] if not check["passed"]}
