"""What the wording of a question says about the work that it needs."""

import re

from graphs.language import english
from graphs.language.cues import Cues
from graphs.question import Question


def is_numerical(question: Question, cues: Cues) -> bool:
    """Whether it calls for counting, arithmetic, ranking or the comparison of figures."""
    counts = cues.types[:1] == ("boolean",) and (
        cues.spelt_numbers or re.search(english.CLAIMS_A_COUNT, question.text.lower())
    )
    asks_for_a_figure = cues.types[:1] == ("number",)
    operations = any(stems or name != "rank" for name, stems in cues.words.items())
    return bool(counts or asks_for_a_figure or operations or cues.comparisons or cues.item_count)


def needs_all_rows(question: Question, cues: Cues) -> bool:
    """Whether rows that the question doesn't name could change the answer."""
    return (
        is_numerical(question, cues)
        or cues.universal
        or cues.negated
        or cues.per_group
        or re.search(english.NEIGHBOURS, question.text.lower()) is not None
    )
