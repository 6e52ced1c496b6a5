"""A LlamaIndex query engine whose source nodes are the cited cells. Needs the extra `llamaindex`."""

from collections.abc import Iterator
from typing import Any, Unpack

from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.base.response.schema import Response
from llama_index.core.callbacks import CallbackManager
from llama_index.core.schema import NodeRelationship, NodeWithScore, QueryBundle, RelatedNodeInfo, TextNode
from llama_index.core.tools import FunctionTool

from tablewright_client._adapting import ASKING, REVIEWING, AnyClient, Asker, AskInput, ReviewInput
from tablewright_client._models import Answer, Evidence
from tablewright_client._questions import Options
from tablewright_client._sources import Tables
from tablewright_client._wording import table_title

__all__ = ["TablewrightQueryEngine"]


class TablewrightQueryEngine(BaseQueryEngine):
    """Answers from `tables`, or with none, from the uploaded tables that each question finds.

    The response's text starts with the status, since routers and agents read nothing else. Its metadata
    has `status`, `value` and the `answer`'s JSON. LlamaIndex's own model is never called.
    """

    def __init__(
        self,
        tables: Tables = None,
        *,
        client: AnyClient | None = None,
        callback_manager: CallbackManager | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(callback_manager)
        self._asker = Asker(tables, client, options)

    def to_tool_list(self, name: str = "ask_tables", about: str | None = None) -> list[FunctionTool]:
        """Two tools for an agent. One asks, and can follow an answer; one pages through an answer's rows."""
        asker = self._asker

        def ask(question: str, follows: str | None = None, explain: bool = False) -> Response:
            answer = asker.ask(question, follows, explain)
            return _response(answer, asker.briefing(answer))

        async def ask_async(question: str, follows: str | None = None, explain: bool = False) -> Response:
            answer = await asker.ask_async(question, follows, explain)
            return _response(answer, asker.briefing(answer))

        asking = f"{ASKING} The tables: {about}" if about else ASKING
        return [
            FunctionTool.from_defaults(ask, name, asking, fn_schema=AskInput, async_fn=ask_async),
            FunctionTool.from_defaults(
                asker.review, f"{name}_rows", REVIEWING, fn_schema=ReviewInput, async_fn=asker.review_async
            ),
        ]

    def _get_prompt_modules(self) -> dict[str, Any]:
        return {}

    def _query(self, query_bundle: QueryBundle) -> Response:
        answer = self._asker.ask(query_bundle.query_str)
        return _response(answer, self._asker.briefing(answer, with_reference=False))

    async def _aquery(self, query_bundle: QueryBundle) -> Response:
        answer = await self._asker.ask_async(query_bundle.query_str)
        return _response(answer, self._asker.briefing(answer, with_reference=False))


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
