"""Which of an answer's tables it rests on or quotes. It goes with those, and outlasts the rest."""

import json
import re
from collections.abc import Collection, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from app.schemas.answers import Answer, Program
from app.stacks import stored_tables
from graphs.known_table import KnownTable
from graphs.tables import SAMPLE_ROWS
from graphs.words import figures_in
from sandbox.label_lines import without_labels
from tabular.value_links import phrases_of
from tabular.words import fold

MIN_QUOTED_CHARACTERS = 3
MAX_SCANNED_CHARACTERS = 20_000
_CAPTION_CHARACTERS = 40
_ROUND_FIGURES = {100, 1000, 1e6, 1e9}
_FIRST_TABLE = re.compile(r"\b(?:df|totals|sheet)\b(\s*=(?!=))?")
_COMMENT = re.compile(r"^\s*(?:#|--).*", re.MULTILINE)


def is_named_by(code: str, language: str, name: str) -> bool:
    form = r"\b{}\b" if language == "sql" else r"""["']{}["']"""
    return re.search(form.format(re.escape(name)), _bare(code), re.IGNORECASE) is not None


def needed_by(program: Program, names: Sequence[str]) -> set[str]:
    """Of a run's tables, those without which the program might fail, whether or not its value needs them."""
    needed = {name for name in names if is_named_by(program.code, program.language, name)}
    first_mention = _FIRST_TABLE.search(_bare(program.code))
    return needed | set(names[:1]) if first_mention and not first_mention[1] else needed


def needed_for(answer: Answer) -> set[str]:
    """The names of the tables that its program reads or needs."""
    needed = needed_by(answer.program, [table.name for table in answer.tables]) if answer.program else set()
    return needed | {table.name for table in answer.tables if table.used}


def _bare(code: str) -> str:
    return _COMMENT.sub("", without_labels(code))


def only_listed(
    answer: Answer, tables: Sequence[KnownTable], read_on_the_way: Collection[str], given: str
) -> list[str]:
    """Their ids. `given` is the asker's own text, which quotes nothing."""
    names = [known.name for known in tables]
    bound = needed_for(answer) | set(read_on_the_way)
    if any(each.program is None for each in answer.alternatives) or (answer.type and not answer.program):
        return []  # A value that was merely stated may be from any of them.
    bound.update(*(needed_by(program, names) for program in _programs_of(answer)))
    rest = [known for known in tables if known.name not in bound and not known.members]
    if not rest or len(prose := _prose_of(answer)) > MAX_SCANNED_CHARACTERS:
        return []
    read = stored_tables([known for known in tables if known.name in bound])
    asked = phrases_of(fold(given[:MAX_SCANNED_CHARACTERS]))
    phrases = {
        phrase: phrase
        for phrase, words in phrases_of(fold(prose)).items()
        if phrase == words and len(phrase) >= MIN_QUOTED_CHARACTERS and phrase not in asked
    }
    for known in read:
        for link in known.contents.value_index.equal_to(phrases):
            phrases.pop(link.phrase, None)
    own = {*figures_in(f"{given} {answer.text} {json.dumps(answer.value)}"), *_ROUND_FIGURES}
    figures = [figure for figure in figures_in(prose) if figure not in own and len(f"{figure:g}") > 2]
    free = (known for known in rest if not _is_quoted(known, prose, phrases, figures))
    return sorted({known.id for known in free} - {known.id for known in read})


def _programs_of(answer: Answer) -> list[Program]:
    return list(filter(None, [answer.program, *(each.program for each in answer.alternatives)]))


def _prose_of(answer: Answer) -> str:
    """All that a model wrote, or that describes what an attempt saw."""
    texts = [
        *(without_labels(program.code) for program in _programs_of(answer)),
        *(step.summary for step in answer.steps),
        *(check.detail for check in answer.checks),
        *(warning.message for warning in answer.warnings),
        *(assumption.text for assumption in answer.assumptions),
        answer.explanation,
        answer.clarify,
    ]
    return "\n".join(filter(None, texts))


def _is_quoted(known: KnownTable, prose: str, phrases: dict[str, str], figures: list[float]) -> bool:
    titles = [
        " ".join(text.split())[:_CAPTION_CHARACTERS]
        for text in (known.caption, *known.table.description.notes)
        if text
    ]
    if any(title and title in prose for title in titles) or known.contents.value_index.equal_to(phrases):
        return True
    # A model is shown no more of a large table than its first rows.
    frames = known.table.data[:SAMPLE_ROWS] if known.table.is_large else known.table.data, known.table.totals
    wanted = pa.array(figures, pa.float64())
    return bool(figures) and any(
        pc.any(pc.is_in(pc.abs(frame[name].cast(pa.float64(), safe=False)), wanted)).as_py()
        for name, column in known.contents.columns.items()
        if column.type == "number"
        for frame in frames
    )
