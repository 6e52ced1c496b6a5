"""What follows the choice of a value: its assumptions, its warnings and any explanation."""

import asyncio
from dataclasses import replace

from graphs.assumptions.account import assumptions_behind
from graphs.checks.outliers import outliers
from graphs.context import Context
from graphs.decide import Conclusion
from graphs.explaining.explanation import explanation_of
from graphs.links import LinkedQuestion


async def finished(context: Context, question: LinkedQuestion, conclusion: Conclusion) -> Conclusion:
    chosen = conclusion.chosen
    if chosen is None or chosen.type is None:
        return conclusion
    with context.journal.step("account") as summary:
        assumptions = await assumptions_behind(context, question, chosen, conclusion.agreeing)
        warnings = await asyncio.to_thread(list, outliers(chosen, context.tables))
        summary += [assumption.text for assumption in assumptions]
    by_column = {warning.columns[0]: warning for warning in warnings}
    conclusion = replace(conclusion, assumptions=tuple(assumptions), warnings=tuple(by_column.values()))
    if not (question.explain or any(each.wants_prose for each in (chosen, *conclusion.agreeing))):
        return conclusion
    with context.journal.step("explain") as summary:
        explanation, how = await explanation_of(context, question, conclusion)
        summary.append(how)
    return replace(conclusion, explanation=explanation)
