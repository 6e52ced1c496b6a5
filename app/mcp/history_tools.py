"""The tools for earlier answers. Their docstrings are what a calling model is told."""

from typing import Annotated, Self

from pydantic import BaseModel, Field

from app.mcp.arguments import (
    AnswerId,
    AnyContext,
    CallerOf,
    CollectionId,
    Cursor,
    PageRows,
    TableId,
    given,
    refuse_stacks,
)
from app.mcp.results import MAX_QUOTE_CHARACTERS, MAX_VALUE_CHARACTERS, AskResult
from app.schemas.answers import Answer, AnswerPage, Feedback, Verdict
from tabular.words import clipped


class AnswerBrief(BaseModel):
    id: str
    question: str
    status: str
    verdict: Verdict | None = Field(description="The user's.")
    comment: str | None
    text: str = Field(description="The start of the answer. rerun_answer gives all of it.")
    assumption_count: int
    collection_id: str | None

    @classmethod
    def of(cls, answer: Answer, room: int) -> Self:
        feedback = answer.feedback
        return cls(
            id=answer.id,
            question=clipped(answer.question, room),
            status=answer.status,
            verdict=feedback.verdict if feedback else None,
            comment=clipped(feedback.comment, room) if feedback and feedback.comment else None,
            text=clipped(answer.text, room),
            assumption_count=len(answer.assumptions),
            collection_id=answer.collection,
        )


class AnswerBriefs(BaseModel):
    answers: list[AnswerBrief]
    next: str | None = Field(description="The cursor of the next page.")


class HistoryTools:
    def __init__(self, caller_of: CallerOf) -> None:
        self._caller_of = caller_of

    async def list_answers(
        self,
        ctx: AnyContext,
        collection_id: CollectionId | None = None,
        table_ids: Annotated[list[TableId] | None, Field(description="Those about any of these.")] = None,
        verdict: Verdict | None = None,
        limit: PageRows = 10,
        cursor: Cursor = None,
    ) -> AnswerBriefs:
        """List earlier answers, newest first."""
        refuse_stacks(table_ids or ())
        wanted = {"collection": collection_id, "table": table_ids, "verdict": verdict}
        params = given(wanted | {"limit": limit, "cursor": cursor})
        page = AnswerPage.model_validate(await self._caller_of(ctx).call("GET", "answers", params=params))
        room = min(MAX_VALUE_CHARACTERS // (3 * max(len(page.answers), 1)), MAX_QUOTE_CHARACTERS)
        return AnswerBriefs(answers=[AnswerBrief.of(answer, room) for answer in page.answers], next=page.next)

    async def rerun_answer(
        self,
        ctx: AnyContext,
        answer_id: AnswerId,
        table_ids: Annotated[list[TableId] | None, Field(description="Leave out for its own.")] = None,
    ) -> AskResult:
        """Run an answer's program on other tables, such as next month's. `doubts` says how they differ."""
        body = {"tables": [{"id": id} for id in table_ids or ()]}
        reply = await self._caller_of(ctx).call("POST", f"answers/{answer_id}/rerun", json=body)
        return AskResult.of_answer(Answer.model_validate(reply))

    async def give_feedback(
        self,
        ctx: AnyContext,
        answer_id: AnswerId,
        verdict: Verdict,
        comment: Annotated[str | None, Field(description="What the user says is wrong.")] = None,
    ) -> Feedback:
        """Record the user's verdict on an answer, never your own. After `wrong`, ask again."""
        body = {"verdict": verdict, "comment": comment}
        reply = await self._caller_of(ctx).call("POST", f"answers/{answer_id}/feedback", json=body)
        return Feedback.model_validate(reply["feedback"])
