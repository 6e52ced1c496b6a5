"""What a program would give if a text that has lost its cells meant a new one that is spelt like it."""

import asyncio
import re
from collections.abc import Iterator

from rapidfuzz import fuzz, process

from app.rerunning.footing import Footing, category_of, texts_of
from graphs.candidate import Assumption
from graphs.checks.outcome import Outcome
from graphs.context import Context
from tabular.words import fold

LEAST_LIKENESS = 80


async def as_respelt(context: Context, footing: Footing, outcome: Outcome) -> list[Assumption]:
    """The program itself stays as it is: whether the two mean the same is for the asker to say."""
    if not (spellings := await asyncio.to_thread(dict, _respellings(footing, outcome))):
        return []
    quoted = re.compile(rf"""(["'])({"|".join(map(re.escape, spellings))})\1""")
    code = quoted.sub(lambda found: f"{found[1]}{spellings[found[2]]}{found[1]}", outcome.program.code)
    other = await context.run(outcome.program.language, code)
    if other.type in (None, "list", "table") or other.value == outcome.result.value:
        return []
    pairs = ", nor ".join(f"{new!r} for {old!r}" for old, new in spellings.items())
    return [Assumption(f"The program does not take {pairs}.", other.value)]


def _respellings(footing: Footing, outcome: Outcome) -> Iterator[tuple[str, str]]:
    for known in outcome.tables:
        for name, before in (
            footing.tables[known.name].columns.items() if known.name in footing.tables else ()
        ):
            if before.categories is None or name not in known.contents.columns:
                continue
            texts = texts_of(known, name).to_pylist()
            # A cell goes into the program only if it can't end the quotes.
            new = [
                t
                for t in texts
                if category_of(t, before) not in before.categories and re.fullmatch(r"[\w -]+", t)
            ]
            for literal, fit in before.literals.items():
                if literal not in texts and (
                    near := process.extractOne(
                        literal, new, scorer=fuzz.ratio, processor=fold, score_cutoff=LEAST_LIKENESS
                    )
                ):
                    yield literal, near[0] if fit == "exactly" else near[0].lower()
