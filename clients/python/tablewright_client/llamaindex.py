"""A LlamaIndex query engine whose source nodes are the cited cells. Needs the extra `llamaindex`."""

from collections.abc import Iterator
from typing import Any, TypeAlias, Unpack

from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.base.response.schema import RESPONSE_TYPE, Response
from llama_index.core.callbacks import CallbackManager
from llama_index.core.schema import NodeRelationship, NodeWithScore, QueryBundle, RelatedNodeInfo, TextNode
from llama_index.core.tools import FunctionTool, ToolOutput
from llama_index.core.vector_stores import FilterCondition, FilterOperator, MetadataFilter, MetadataFilters

from tablewright_client._adapting import (
    ASKING,
    JUDGING,
    REVIEWING,
    AnyClient,
    Asker,
    AskInput,
    FeedbackInput,
    ReviewInput,
)
from tablewright_client._history import Verdict
from tablewright_client._models.answers import Answer
from tablewright_client._models.evidence import Evidence
from tablewright_client._questions import Options
from tablewright_client._sources import Tables
from tablewright_client._wording import table_title

__all__ = ["TablewrightQueryEngine"]

Answered: TypeAlias = RESPONSE_TYPE | ToolOutput | Answer | str


class TablewrightQueryEngine(BaseQueryEngine):
    """Answers from `tables`, or with none, from those that each question finds.

    A `collection` narrows the search, and so do `filters`, which stand for `search_metadata`.

    The response's text starts with the status, since routers and agents read nothing else. Its metadata
    has `status`, `value` and the `answer`'s JSON. LlamaIndex's own model is never called.
    """

    def __init__(
        self,
        tables: Tables = None,
        *,
        client: AnyClient | None = None,
        filters: MetadataFilters | None = None,
        callback_manager: CallbackManager | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(callback_manager)
        if filters is not None:
            if tables is not None or options.get("search_metadata"):
                raise ValueError(
                    "`filters` narrow a search. They go with neither `tables` nor `search_metadata`."
                )
            options["search_metadata"] = _as_search_metadata(filters)
        self._asker = Asker(tables, client, options)

    def to_tool_list(
        self, name: str = "ask_tables", about: str | None = None, *, feedback: bool = False
    ) -> list[FunctionTool]:
        """Two tools for an agent. One asks, and can follow an answer; one pages through an answer's rows.

        `feedback` adds a third, which records the user's verdict on an answer.
        """
        asker = self._asker

        def ask(question: str, follows: str | None = None, explain: bool = False) -> Response:
            answer = asker.ask(question, follows, explain)
            return _response(answer, asker.briefing(answer))

        async def ask_async(question: str, follows: str | None = None, explain: bool = False) -> Response:
            answer = await asker.ask_async(question, follows, explain)
            return _response(answer, asker.briefing(answer))

        asking = f"{ASKING} The tables: {about}" if about else ASKING
        tools = [
            FunctionTool.from_defaults(ask, name, asking, fn_schema=AskInput, async_fn=ask_async),
            FunctionTool.from_defaults(
                asker.review, f"{name}_rows", REVIEWING, fn_schema=ReviewInput, async_fn=asker.review_async
            ),
        ]
        if feedback:
            tools.append(
                FunctionTool.from_defaults(
                    asker.judge,
                    f"{name}_feedback",
                    JUDGING,
                    fn_schema=FeedbackInput,
                    async_fn=asker.judge_async,
                )
            )
        return tools

    def give_feedback(self, response: Answered, verdict: Verdict, comment: str | None = None) -> Answer:
        """Mark an answer `right` or `wrong`, by its response, its tool's output or its id."""
        return self._asker.give_feedback(_answer_in(response), verdict, comment)

    async def agive_feedback(
        self, response: Answered, verdict: Verdict, comment: str | None = None
    ) -> Answer:
        return await self._asker.give_feedback_async(_answer_in(response), verdict, comment)

    def _get_prompt_modules(self) -> dict[str, Any]:
        return {}

    def _query(self, query_bundle: QueryBundle) -> Response:
        answer = self._asker.ask(query_bundle.query_str)
        return _response(answer, self._asker.briefing(answer, with_reference=False))

    async def _aquery(self, query_bundle: QueryBundle) -> Response:
        answer = await self._asker.ask_async(query_bundle.query_str)
        return _response(answer, self._asker.briefing(answer, with_reference=False))


def _answer_in(answered: Answered) -> Answer | str:
    if isinstance(answered, Answer | str):
        return answered
    response = answered.raw_output if isinstance(answered, ToolOutput) else answered
    if "answer" not in (metadata := getattr(response, "metadata", None) or {}):
        raise ValueError("This response holds no answer.")
    return Answer.model_validate(metadata["answer"])


def _as_search_metadata(filters: MetadataFilters) -> dict[str, Any]:
    """What the service can't express is refused, since a filter may stand for a permission."""
    parts = [
        _as_search_metadata(one) if isinstance(one, MetadataFilters) else _wanted(one)
        for one in filters.filters
    ]
    pairs = [pair for part in parts for pair in part.items()]
    if filters.condition in (FilterCondition.AND, None) and len(dict(pairs)) == len(pairs):
        return dict(pairs)
    if filters.condition == FilterCondition.OR and len(dict(pairs)) == 1 and all(parts):
        values = [
            item for _, value in pairs for item in (value["$in"] if isinstance(value, dict) else [value])
        ]
        return {pairs[0][0]: {"$in": values}}
    raise ValueError("`filters` can join different keys with AND, or the values of one key with OR.")


def _wanted(one: MetadataFilter) -> dict[str, Any]:
    if one.operator == FilterOperator.EQ:
        return {one.key: one.value}
    if one.operator in (FilterOperator.IN, FilterOperator.ANY, FilterOperator.CONTAINS):
        return {one.key: {"$in": one.value if isinstance(one.value, list) else [one.value]}}
    raise ValueError(f"`filters` take the operators EQ, IN, ANY and CONTAINS, not {one.operator.name}.")


def _response(answer: Answer, text: str) -> Response:
    nodes: dict[str, TextNode] = {}
    for item in answer.evidence:
        for node in _nodes(item, answer.status):
            nodes.setdefault(node.id_, node)
    score = 1.0 if answer.verified else None
    return Response(
        text,
        [NodeWithScore(node=node, score=score) for node in nodes.values()],
        {"status": answer.status, "value": answer.value, "answer": answer.model_dump(mode="json")},
    )


def _nodes(item: Evidence, status: str) -> Iterator[TextNode]:
    """A node for each cell, and one for the range where not all of its cells are listed."""

    def node(address: str, text: str) -> TextNode:
        ours = {"id": item.table, "name": item.table_name, "sheet": item.sheet, "address": address}
        ours |= {"role": item.role, "precision": item.precision, "status": status}
        return TextNode(
            id_=f"{item.table}!{address}",
            text=f"{table_title(item)}, {address}, {text}",
            metadata={**item.metadata, "tablewright": ours},
            relationships={NodeRelationship.SOURCE: RelatedNodeInfo(node_id=item.table)},
        )

    for cell in item.cells:
        row = f" of {', '.join(cell.labels)}" if cell.labels else ""
        yield node(cell.address, f"{cell.column}{row}: {cell.text}")
    if not item.cells or (item.cell_count or 0) > len(item.cells):
        yield node(item.range, ", ".join(item.columns))
