"""The way into the graphs: a question goes in, and a conclusion comes out however the run ends."""

from dataclasses import replace

from graphs.auto import auto_graph
from graphs.candidate import Check
from graphs.conclusion import Conclusion, best_of, conclude
from graphs.context import Context
from graphs.question import Question
from llms.errors import BudgetSpent, ContextOverflow, ModelUnavailable

# Every loop counts its own turns; this only stops a fault in that counting.
RECURSION_LIMIT = 200


async def answer_question(question: Question, context: Context) -> Conclusion:
    """Raises ModelUnavailable only when the model failed before there was any candidate."""
    journal = context.journal
    try:
        async with context.budget.deadline():
            output = await auto_graph.ainvoke(
                {"question": question}, {"recursion_limit": RECURSION_LIMIT}, context=context
            )
    except (BudgetSpent, ContextOverflow, ModelUnavailable) as error:
        if isinstance(error, ModelUnavailable) and not journal.candidates:
            raise
        journal.step("stop", f"Stopped early: {error}")
        out_of_budget = isinstance(error, BudgetSpent)
        conclusion = conclude(journal.candidates, best_of(journal.candidates), out_of_budget=out_of_budget)
        stopped = Check("finished", False, f"Stopped early: {error}")
        status = "unverified" if conclusion.status == "verified" else conclusion.status
        return replace(conclusion, status=status, checks=(*conclusion.checks, stopped))
    return conclude(journal.candidates, output["candidate"])
