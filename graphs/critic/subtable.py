"""Chooses the rows and columns of a sub-table: the model does, or failing that the question's links."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from graphs.asking import Prompt, ask
from graphs.critic import prompts
from graphs.critic.excerpts import Selection
from graphs.critic.reading import Reader
from graphs.stated import well_formed
from graphs.words import figures_in
from llms.records import Request

MAX_ROW_TEXTS = 24
MAX_ROW_TEXT_CHARACTERS = 200
MAX_LINKED_COLUMNS = 6
MAX_OBJECTS_TRIED = 20


async def selections(reader: Reader, options: Request, notes: Sequence[str]) -> Counter[Selection]:
    """Each selection, with how many of the n candidates are to be read from it."""
    examples = prompts.worked_examples(reader.question.task, reader.examples, "selection")
    prompt = Prompt("\n".join([prompts.SELECT, *examples]), notes)
    replies = await ask(reader.context, "reasoner", reader.question, prompt, options)
    return Counter(_selection_in(reply.text, reader) or _linked(reader) for reply in replies)


def _linked(reader: Reader) -> Selection:
    links = reader.question.links[0]
    contents = reader.context.table(links.table).contents
    names = [*(link.column for link in links.values), *(link.column for link in links.columns)]
    if not names:
        return Selection()
    # Something must say which row is which.
    naming = (
        name
        for name, profile in contents.column_profiles.items()
        if contents.columns[name].type == "text" and 2 * profile.distinct > contents.profile.row_count
    )
    names = list(dict.fromkeys([*names, *list(naming)[:1]]))[:MAX_LINKED_COLUMNS]
    texts = [link.value for link in links.values]
    if texts:
        texts += [f"{number:.15g}" for number in figures_in(reader.question.text)]
    return _selection(names, texts)


def _selection_in(reply: str, reader: Reader) -> Selection | None:
    """From the last JSON object that names a real column."""
    real = {name.casefold(): name for known in reader.context.tables for name in known.contents.columns}
    start = len(reply)
    for _ in range(MAX_OBJECTS_TRIED):
        if (start := reply.rfind("{", 0, start)) < 0:
            break
        try:
            found, _ = json.JSONDecoder().raw_decode(reply, start)
        except (ValueError, RecursionError):
            continue
        if names := [real[name.casefold()] for name in _texts(found, "columns") if name.casefold() in real]:
            return _selection(names, _texts(found, "rows_containing"))
    return None


def _texts(found: dict[str, Any], key: str) -> list[str]:
    items = found.get(key) or []
    texts = (well_formed(str(item)).strip() for item in (items if isinstance(items, list) else [items]))
    return list(filter(None, texts))


def _selection(names: list[str], texts: list[str]) -> Selection:
    # Searching for only some of the texts would drop rows that matter, so none are dropped.
    searchable = len(texts) <= MAX_ROW_TEXTS and all(len(text) <= MAX_ROW_TEXT_CHARACTERS for text in texts)
    return Selection(tuple(sorted(set(names))), tuple(sorted(set(texts))) if searchable else ())
