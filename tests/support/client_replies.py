"""Replies of the service for the client's tests, and a transport that gives them."""

from pathlib import Path

import httpx2

from sandbox.label_lines import with_labels
from tests.support.graph_runs import prompt_of
from tests.support.pupils import by_stage

SALES = Path(__file__).parents[2] / "examples" / "sales.csv"
NORTH = "What is the total revenue in the North region?"
BY_REGION = "What is the total revenue of each region?"
PROGRAMS = {
    NORTH: (
        "df[df['region'] == 'North']['revenue'].sum()",
        "SELECT SUM(revenue) FROM df WHERE region = 'North'",
    ),
    BY_REGION: (
        "df.groupby('region')['revenue'].sum()",
        "SELECT region, SUM(revenue) AS revenue FROM df GROUP BY region ORDER BY region",
    ),
}
TABLE_ID = "tbl_" + "0" * 28
ANSWER = {
    "id": "ans_1",
    "question": NORTH,
    "status": "verified",
    "type": "number",
    "value": 2183,
    "text": "$2,183",
    "evidence": [],
    "checks": [],
    "steps": [],
    "strategy": "agent",
    "alternatives": [],
    "warnings": [],
    "tables": [],
    "usage": {"model": "m", "llm_calls": 1, "input_tokens": 1, "output_tokens": 1, "seconds": 1},
}
EVIDENCE = {
    "table": TABLE_ID,
    "table_name": "sales",
    "range": "F2",
    "columns": ["revenue"],
    "precision": "cell",
    "role": "value",
}
LABELLED_CODE = "label_texts(df['product'], 'Is it for coffee?', ['yes', 'no']).eq('yes').sum()"
EXPLAINED = {
    "type": "table",
    "value": {"columns": ["region", "order id", "revenue"], "rows": [["North", 100234, 123191.5]]},
    "column_units": [None, None, "$"],
    "row_count": 129_600,
    "truncated": True,
    "parts": [
        {"name": "p-value", "type": "number", "value": 0.00312456, "unit": None},
        {"name": "total", "type": "number", "value": 1234567, "unit": "kg"},
        {
            "name": "by region",
            "type": "table",
            "value": {"columns": ["region", "order id", "revenue"], "rows": [["North", 100234, 123191.5]]},
            "unit": None,
        },
    ],
    "text": "This is a forecast.\np-value: 0.003125\ntotal: 1,234,567 kg",
    "explanation": "The North led.",
    "assumptions": [
        {"text": "12 repeated rows were counted once.", "otherwise": 127508},
        {"text": "The year starts in April.", "otherwise": None},
    ],
    "labellings": [
        {
            "instruction": "Is it for coffee?",
            "column": "product",
            "text_count": 3,
            "counts": [{"label": "no", "rows": 7}, {"label": "yes", "rows": 3}],
        }
    ],
    "warnings": [{"code": "forecast", "message": "This is a forecast.", "columns": []}],
    "program": {
        "language": "pandas",
        "code": with_labels(
            LABELLED_CODE,
            {
                "Is it for coffee?": {
                    "Kettle": "no",
                    "Toaster": "no",
                    "Blender": "no",
                    "Coffee grinder": "yes",
                }
            },
        ),
    },
}
"""The fields of an answer that has one of everything."""
FIGURES = [
    ([1999, 2025], None, "when"),
    ([100234, 7], None, "orderId"),
    ([100234, 2025, -3], None, "units"),
    ([1234.5, -3, 0.25, 0.00312], "$", "price"),
    ([1234.5678, -2], "$ millions", "revenue"),
    ([12.3456, 12.345678, 99.99999, 0.1 + 0.2], "%", "share"),
    ([1.5e-7, 2.5e18, 2**62, 0], None, "p"),
    ([1500], "tonnes thousands", "mass"),
]
"""Columns, with their unit and name, that every display must write as the service does."""
JOB = {
    "id": "job_1",
    "status": "finished",
    "done": 0,
    "total": 1,
    "results": [],
    "created_at": "2025-01-01T00:00:00Z",
}


def whole_answer(fields):
    """With every field that the service's own Answer requires."""
    usage = ANSWER["usage"] | {"cached_input_tokens": 0, "replayed_calls": 0}
    return (
        ANSWER | {"truncated": False, "reason": None, "unit": None, "program": None, "usage": usage} | fields
    )


def by_question(programs):
    """A model's script. `programs` has each question's pandas and SQL."""

    def reply(body):
        prompt = prompt_of(body)
        asked = max(programs, key=prompt.rfind)
        pandas, sql = programs[asked] if asked in prompt else ("I can't say", "?")
        return by_stage(pandas=pandas, sql=sql, explanation="It adds up the rows asked about.")(body)

    return reply


def problem(status, code, **headers):
    body = {"status": status, "code": code, "detail": "The cause."}
    return httpx2.Response(status, json=body, headers={k.replace("_", "-"): v for k, v in headers.items()})


def replying(kind, *replies, **settings):
    """A client that gets these replies in turn, and the last from then on. It records what it `sent`."""
    waiting, sent = list(replies), []

    def handle(request):
        sent.append(request)
        reply = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, dict):
            return httpx2.Response(200, json=reply)
        return httpx2.Response(reply.status_code, headers=reply.headers, content=reply.content)

    client = kind("http://service.test", http_options={"transport": httpx2.MockTransport(handle)}, **settings)
    client.sent = sent
    return client
