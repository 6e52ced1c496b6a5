"""A LangChain tool that answers questions, and a retriever of tables. Needs the extra `langchain`."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, Unpack

from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.messages import ToolMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from pydantic import BaseModel, ConfigDict, Field, PrivateAttr

from tablewright_client._adapting import (
    ASKING,
    JUDGING,
    REVIEWING,
    AnyClient,
    Asker,
    AskInput,
    FeedbackInput,
    ReviewInput,
    UnknownReference,
    asynchronous,
    blocking,
)
from tablewright_client._clients import Tablewright
from tablewright_client._errors import InvalidRequest, NoTableFound, NotFound
from tablewright_client._history import Verdict
from tablewright_client._models.answers import Answer
from tablewright_client._models.collections import Collection
from tablewright_client._models.tables import Table
from tablewright_client._questions import Options
from tablewright_client._sources import Tables

__all__ = ["TablewrightRetriever", "TablewrightTool"]


class TablewrightTool(BaseTool):
    """The model reads the status, the value and its source. The message's artifact is the Answer's JSON.

    With no `tables`, each question finds its own, in the `collection` or among all. `about` tells the model
    what the tables hold. The model chooses the question, whether it is explained, and which of this tool's
    answers it follows: never a path, a table or another option.
    """

    _asker: Asker = PrivateAttr()

    def __init__(
        self,
        tables: Tables = None,
        *,
        client: AnyClient | None = None,
        name: str = "ask_tables",
        about: str | None = None,
        description: str = ASKING,
        return_direct: bool = False,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(
            name=name,
            description=f"{description} The tables: {about}" if about else description,
            return_direct=return_direct,
            args_schema=AskInput,
            response_format="content_and_artifact",
            handle_tool_error=True,
        )
        self._asker = Asker(tables, client, options)

    def review_tool(self, name: str | None = None) -> BaseTool:
        """A second tool, with which the model pages through the rows behind this one's answers."""
        asker, name = self._asker, name or f"{self.name}_rows"
        return _by_reference(name, REVIEWING, ReviewInput, asker.review, asker.review_async)

    def feedback_tool(self, name: str | None = None) -> BaseTool:
        """A tool with which the model records the user's verdict on this one's answers."""
        asker, name = self._asker, name or f"{self.name}_feedback"
        return _by_reference(name, JUDGING, FeedbackInput, asker.judge, asker.judge_async)

    def give_feedback(
        self, answer: ToolMessage | Answer | str, verdict: Verdict, comment: str | None = None
    ) -> Answer:
        """Mark an answer `right` or `wrong`, by this tool's message or by the answer's id."""
        return self._asker.give_feedback(_answer_in(answer), verdict, comment)

    async def agive_feedback(
        self, answer: ToolMessage | Answer | str, verdict: Verdict, comment: str | None = None
    ) -> Answer:
        return await self._asker.give_feedback_async(_answer_in(answer), verdict, comment)

    def _run(
        self, question: str, follows: str | None = None, explain: bool = False
    ) -> tuple[str, dict[str, Any]]:
        with _telling_the_model(follows):
            answer = self._asker.ask(question, follows, explain)
        return self._asker.briefing(answer), answer.model_dump(mode="json")

    async def _arun(
        self, question: str, follows: str | None = None, explain: bool = False
    ) -> tuple[str, dict[str, Any]]:
        with _telling_the_model(follows):
            answer = await self._asker.ask_async(question, follows, explain)
        return self._asker.briefing(answer), answer.model_dump(mode="json")


def _answer_in(message: ToolMessage | Answer | str) -> Answer | str:
    if not isinstance(message, ToolMessage):
        return message
    if not message.artifact:
        raise ValueError("This message holds no answer.")
    return Answer.model_validate(message.artifact)


def _by_reference(
    name: str,
    description: str,
    schema: type[BaseModel],
    work: Callable[..., str],
    work_async: Callable[..., Awaitable[str]],
) -> BaseTool:
    def call(**arguments: Any) -> str:
        with _telling_the_model(arguments["reference"]):
            return work(**arguments)

    async def call_async(**arguments: Any) -> str:
        with _telling_the_model(arguments["reference"]):
            return await work_async(**arguments)

    return StructuredTool(
        name=name,
        description=description,
        args_schema=schema,
        func=call,
        coroutine=call_async,
        handle_tool_error=True,
    )


@contextmanager
def _telling_the_model(reference: str | None) -> Iterator[None]:
    """Another call may mend these. Any other error is the application's to handle."""
    try:
        yield
    except (InvalidRequest, NoTableFound, UnknownReference, NotFound) as error:
        if isinstance(error, NotFound) and not reference:
            raise
        raise ToolException(f"ERROR: there is no answer. {error}") from error


class TablewrightRetriever(BaseRetriever):
    """Finds uploaded tables. A Document has the table's id, its summary, and the metadata it came with.

    A summary is for choosing a table, not for answering from: pass the ids to `ask`.
    """

    # A filter under another retriever's name for it would otherwise be dropped without a word.
    model_config = ConfigDict(extra="forbid")

    client: AnyClient = Field(default_factory=Tablewright, exclude=True)
    k: int = 5
    search_metadata: dict[str, Any] | None = None
    """Only tables whose metadata matches are found. A value may be `{"$in": [...]}`, for any of several."""
    collection: Collection | str | None = None
    """Only its tables are found."""

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, k: int | None = None
    ) -> list[Document]:
        with blocking(self.client) as client:
            tables = client.search_tables(
                query, limit=k or self.k, metadata=self.search_metadata, collection=self.collection
            )
        return list(map(_document, tables))

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, k: int | None = None
    ) -> list[Document]:
        async with asynchronous(self.client) as client:
            tables = await client.search_tables(
                query, limit=k or self.k, metadata=self.search_metadata, collection=self.collection
            )
        return list(map(_document, tables))


def _document(table: Table) -> Document:
    ours = table.model_dump(include={"id", "name", "caption", "score", "row_count", "source"})
    return Document(table.summary, id=table.id, metadata={**table.metadata, "tablewright": ours})
