"""Words for the cleaning steps that a pandas run noticed."""

from collections.abc import Iterator

from graphs.assumptions.choice import Choice, counted, listed, were
from graphs.candidate import Candidate
from graphs.coding.facts import Facts
from graphs.known_table import KnownTable
from sandbox.records import Cleaning
from tabular.words import fold


def cleaning_choices(chosen: Candidate, facts: Facts, tables: list[KnownTable]) -> Iterator[Choice]:
    spellings: dict[tuple[str, ...], list[Cleaning]] = {}
    for step in chosen.run.cleanings:
        if step.kind == "spellings":  # Such as strip and then lower, which are one choice.
            spellings.setdefault(tuple(step.columns), []).append(step)
        elif text := _text(step, chosen, facts, tables):
            drops_rows = step.kind in ("repeats", "gaps")
            size = counted(step.count, "row" if drops_rows else "cell")
            yield Choice(text, None, [step.site], step.kind != "unread", f".{step.method}(", size, drops_rows)
    for columns, steps in spellings.items():
        groups: dict[str, list[str]] = {}
        for group in (group for step in steps for group in step.examples if group):
            groups.setdefault(fold(group[0]), []).extend(group)
        named = [fold(text) for text in facts.strings - set(columns) if fold(text)]
        sought = [group for key, group in groups.items() if any(text in key for text in named)]
        sites = [step.site for step in steps]
        yield Choice(
            merged_text(columns, sought or list(groups.values())), None, sites, sign=f".{steps[0].method}("
        )


def merged_text(columns: tuple[str, ...], groups: list[list[str]]) -> str:
    where = f"In {listed(columns)}, spellings" if columns else "Spellings"
    return (
        f"{where} were taken as one: {'; '.join(map(listed, groups[:3]))}{'; and more' * (len(groups) > 3)}."
    )


def _text(step: Cleaning, chosen: Candidate, facts: Facts, tables: list[KnownTable]) -> str | None:
    count, verb = step.count, were(step.count)
    of = f" of {listed(step.columns)}" if step.columns else ""
    cells = [cell for group in step.examples for cell in group]
    such_as = f" ({listed(cells)})" if cells else ""
    match step.kind:
        case "repeats" if any(known.contents.columns.keys() <= set(step.columns) for known in tables):
            return f"{counted(count, 'repeated row')} {verb} counted once."
        # With nothing added up or counted, it only finds the distinct values.
        case "repeats" if chosen.adds_up or "count" in facts.operations:
            same = listed(step.columns) if step.columns else "key"
            return f"Of rows with the same {same}, one was kept, so {counted(count, 'row')} {verb} left out."
        case "gaps" | "filled" if not _meets_gaps(chosen, tables):
            return None
        case "gaps":
            where = f" in {listed(step.columns, 'or')}" if step.columns else ""
            return f"{counted(count, 'row')} with an empty cell{where} {verb} left out."
        case "filled":
            return f"{counted(count, 'empty cell')}{of} {verb} filled in."
        case "unread":
            kind = "date" if step.method == "to_datetime" else "number"
            return f"{counted(count, 'cell')}{of} with no {kind}{such_as} {verb} taken as missing."
        case "blanked":
            return f"{counted(count, 'cell')}{of}{such_as} {verb} taken as missing."
    return None


def _meets_gaps(chosen: Candidate, tables: list[KnownTable]) -> bool:
    """Gaps that the program made itself, by a shift or a pivot, are none of the data's."""
    profiles = {known.name: known.contents.column_profiles for known in tables}
    has_gaps = any(profiles[cells.table][name].missing for cells in chosen.used for name in cells.columns)
    return has_gaps or any(step.kind in ("unread", "blanked") for step in chosen.run.cleanings)
