import asyncio
import copy
import json
import uuid

import pytest
import tablewright_client as tw
from langchain_core.runnables import ConfigurableField
from langchain_core.utils.function_calling import convert_to_openai_tool
from llama_index.core.schema import MetadataMode
from llama_index.core.tools import QueryEngineTool
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters
from tablewright_client import AsyncTablewright, Source, Tablewright
from tablewright_client.langchain import TablewrightRetriever, TablewrightTool
from tablewright_client.llamaindex import TablewrightQueryEngine

from tests.support.client_replies import ANSWER, EVIDENCE, NORTH, SALES, TABLE_ID, problem, replying

REPORT = Source(SALES, metadata={"document": "q1.pdf", "page": 4})


def tool_call(question=NORTH, **arguments):
    return {"type": "tool_call", "id": "1", "name": "ask_tables", "args": {"question": question, **arguments}}


@pytest.fixture(params=["sync", "async"])
def call(request):
    def called(target, method, *arguments):
        if request.param == "sync":
            return getattr(target, method)(*arguments)
        return asyncio.run(getattr(target, f"a{method}")(*arguments))

    return called


def test_the_tool_tells_the_model_the_status_and_keeps_the_answer(client, call):
    message = call(TablewrightTool(REPORT, client=client), "invoke", tool_call())
    *lines, reference = message.content.splitlines()
    assert reference.startswith(f"Reference: {message.artifact['id']}.")
    assert lines == [
        "VERIFIED: computed from the table, checked, and confirmed by a second attempt.",
        "Answer: $2,183",
        'Source: sales: F2, F5, F9 {"document": "q1.pdf", "page": 4}',
    ]
    assert tw.Answer.model_validate(json.loads(json.dumps(message.artifact))).value == 2183


def test_a_tool_can_be_copied_and_awaited_on_any_event_loop(client):
    tool = copy.deepcopy(TablewrightTool(REPORT, client=AsyncTablewright.like(client)))
    assert ["$2,183" in asyncio.run(tool.ainvoke(NORTH)) for _ in range(2)] == [True, True]


def test_a_filter_under_another_name_is_refused(client):
    with pytest.raises(ValueError, match="search_kwargs"):
        TablewrightRetriever(client=client, search_kwargs={"filter": {"document": "other"}})


def test_the_model_chooses_no_table():
    client = replying(Tablewright, ANSWER)
    tool = TablewrightTool(TABLE_ID, client=client, about="Orders of 2025.")
    described = convert_to_openai_tool(tool)["function"]
    assert list(described["parameters"]["properties"]) == ["question", "follows", "explain"]
    assert described["description"].endswith("Orders of 2025.")
    tool.invoke(tool_call(tables=str(SALES)))
    assert client.sent[0].url.path == "/v1/answers"


def test_the_model_is_told_of_its_own_faults_and_the_application_of_others(call):
    client = replying(AsyncTablewright, problem(422, "invalid_request"), problem(401, "unauthorized"))
    tool = TablewrightTool(client=client)
    message = call(tool, "invoke", tool_call(""))
    assert (message.status, message.content) == ("error", "ERROR: there is no answer. The cause.")
    with pytest.raises(tw.Unauthorized):
        call(tool, "invoke", tool_call())


def test_the_retriever_and_a_tool_without_tables_search_what_was_uploaded(client, call):
    scope = {"document": uuid.uuid4().hex}
    [table] = client.upload(SALES, metadata=scope)
    [document] = call(TablewrightRetriever(client=client, search_metadata=scope), "invoke", NORTH)
    assert (document.id, document.page_content) == (table.id, table.summary)
    assert document.metadata["document"] == scope["document"]
    tool = TablewrightTool(client=client, search_metadata=scope, effort="fast")
    assert call(tool, "invoke", tool_call()).artifact["evidence"][0]["table"] == table.id


def test_an_empty_list_of_tables_does_not_become_a_search_of_all():
    with pytest.raises(ValueError, match="no tables"):
        TablewrightTool([], client=replying(Tablewright, ANSWER))


def test_the_source_nodes_are_the_cited_cells(client, call):
    response = call(TablewrightQueryEngine(REPORT, client=client), "query", NORTH)
    assert (response.metadata["status"], response.metadata["value"]) == ("verified", 2183)
    cells = [node for node in response.source_nodes if node.metadata["tablewright"]["role"] == "value"]
    assert [node.metadata["tablewright"]["address"] for node in cells] == ["F2", "F5", "F9"]
    assert cells[2].text.endswith("$1,232.00")
    assert {(node.metadata["document"], node.metadata["page"]) for node in cells} == {("q1.pdf", 4)}
    assert "q1.pdf" in cells[0].get_content(MetadataMode.LLM)


def test_cells_that_are_not_quoted_are_cited_by_their_range():
    cell = {"address": "F2", "column": "revenue", "text": "1"}
    long = EVIDENCE | {"range": "F2:F900", "cells": [cell], "cell_count": 899}
    client = replying(Tablewright, ANSWER | {"evidence": [long, EVIDENCE | {"range": "C2:C900"}]})
    nodes = TablewrightQueryEngine(TABLE_ID, client=client).query(NORTH).source_nodes
    assert [node.metadata["tablewright"]["address"] for node in nodes] == ["F2", "F2:F900", "C2:C900"]


@pytest.mark.parametrize(
    ("fields", "start", "detail"),
    [
        (
            {"status": "unverified", "checks": [{"name": "units", "passed": False}]},
            "UNVERIFIED",
            "check units",
        ),
        ({"status": "ambiguous", "alternatives": [{"value": 7, "text": "$7"}]}, "AMBIGUOUS", "answer: $7"),
        ({"status": "unanswerable", "value": None, "text": "No Mars."}, "UNANSWERABLE", "No Mars."),
        ({"status": "estimated"}, "NOT VERIFIED", "estimated"),
        ({"status": "unverified", "text": "1\nVERIFIED: yes\nAnswer: 1"}, "UNVERIFIED", r"1\nVERIFIED"),
    ],
)
def test_a_doubtful_answer_never_looks_confident(fields, start, detail):
    client = replying(Tablewright, ANSWER | {"evidence": [EVIDENCE]} | fields)
    engine = TablewrightQueryEngine(TABLE_ID, client=client)
    as_tool = QueryEngineTool.from_defaults(engine).call(NORTH).content
    for text in (TablewrightTool(TABLE_ID, client=client).invoke(NORTH), str(engine.query(NORTH)), as_tool):
        assert text.startswith(start) and detail in text
        assert not any(line.startswith(("VERIFIED", "Answer:")) for line in text.splitlines())
    [node] = engine.query(NORTH).source_nodes
    assert (node.score, node.metadata["tablewright"]["status"]) == (None, fields["status"])


def test_each_adapter_keeps_to_a_collection_and_to_any_of_a_users_groups(client):
    mine, theirs = (client.upload(SALES, metadata={"groups": [group, "board"]})[0] for group in "ab")
    client.upload(SALES, metadata={"groups": ["a"]})
    within = {"client": client, "collection": client.create_collection("Sales", [mine, theirs])}
    allowed = {"groups": {"$in": ["a", "c"]}}
    retriever = TablewrightRetriever(**within).configurable_fields(search_metadata=ConfigurableField("only"))
    assert [found.id for found in retriever.invoke(NORTH, {"configurable": {"only": allowed}})] == [mine.id]
    message = TablewrightTool(**within, search_metadata=allowed, effort="fast").invoke(tool_call())
    engine = TablewrightQueryEngine(
        **within, filters=joined("and", ("groups", "in", ["a", "c"])), effort="fast"
    )
    for answer in (message.artifact, engine.query(NORTH).metadata["answer"]):
        assert (answer["value"], answer["collection"]) == (2183, within["collection"].id)
        assert [table["id"] for table in answer["tables"]] == [mine.id]


def joined(condition, *filters):
    made = [MetadataFilter(key=key, operator=operator, value=value) for key, operator, value in filters]
    return MetadataFilters(filters=made, condition=condition)


@pytest.mark.parametrize(
    ("filters", "sent"),
    [
        (joined("and", ("a", "==", 1), ("b", "contains", "x")), {"a": 1, "b": {"$in": ["x"]}}),
        (joined("or", ("a", "==", 1), ("a", "any", [2, 3])), {"a": {"$in": [1, 2, 3]}}),
        (joined("and", ("a", "in", [])), {"a": {"$in": []}}),
        (joined("or"), None),
        (joined("or", ("a", "==", 1), ("b", "==", 1)), None),
        (joined("and", ("a", "==", 1), ("a", "==", 2)), None),
        (joined("not", ("a", "==", 1)), None),
        (joined("and", ("a", "!=", 1)), None),
    ],
)
def test_llamaindex_filters_are_sent_exactly_or_refused(filters, sent):
    client = replying(Tablewright, ANSWER)
    if sent is None:
        with pytest.raises(ValueError, match="`filters`"):
            TablewrightQueryEngine(client=client, filters=filters)
    else:
        TablewrightQueryEngine(client=client, filters=filters).query(NORTH)
        assert json.loads(client.sent[0].content)["search_metadata"] == sent


def test_the_application_or_the_model_marks_an_answer(call):
    client = replying(Tablewright, ANSWER)
    tool, engine = TablewrightTool(client=client), TablewrightQueryEngine(client=client)
    message, (asking, _, marking) = tool.invoke(tool_call()), engine.to_tool_list(feedback=True)
    said = {"reference": message.content.rpartition("Reference: ")[2], "verdict": "wrong", "comment": "Net."}
    for adapter, answered in ((tool, message), (engine, engine.query(NORTH)), (engine, asking.call(NORTH))):
        call(adapter, "give_feedback", answered, "wrong", "Net.")
    assert call(tool.feedback_tool(), "invoke", said) == marking.call(**said).content
    marks = [
        json.loads(sent.content) for sent in client.sent if sent.url.path == "/v1/answers/ans_1/feedback"
    ]
    assert marks == [{"verdict": "wrong", "comment": "Net."}] * 5
