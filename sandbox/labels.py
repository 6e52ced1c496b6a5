"""`label_texts`: a program's way to sort free text by meaning. The model is called outside the sandbox."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import pandas as pd

from sandbox.failures import Unusable
from sandbox.label_lines import Labels, labels_in
from sandbox.protocol import (
    MAX_INSTRUCTION_CHARS,
    MAX_LABEL_CHARS,
    MAX_LABELLED_CHARS,
    MAX_LABELLED_TEXTS,
    MAX_LABELLINGS,
    MAX_LABELS,
)
from sandbox.records import Labelling, Unlabelled


class LabelsNeeded(BaseException):
    """Not an Exception, so that a program can't catch it and guess instead."""

    def __init__(self, unlabelled: Unlabelled) -> None:
        super().__init__(
            f"There is no label yet for {unlabelled.count:,} of the texts. Ask the question to get them."
        )
        self.unlabelled = unlabelled


class Labeller:
    def __init__(self, code: str) -> None:
        self._code = code
        self._labelled: dict[str, pd.DataFrame] = {}

    @cached_property
    def _known(self) -> Labels:
        return labels_in(self._code)

    def __call__(self, texts: Any, instruction: str, labels: Iterable[str]) -> "pd.Series[str]":
        """An empty cell gets no label."""
        options = list(dict.fromkeys(labels))
        self._check(instruction, options)
        column = texts if isinstance(texts, pd.Series) else pd.Series(list(texts))
        column = column.astype("str")
        column = column.where(column.str.strip() != "")
        known = self._known.get(instruction, {})
        if missing := [text for text in column.dropna().unique().tolist() if known.get(text) not in options]:
            size = sum(map(len, missing))
            fits = len(missing) <= MAX_LABELLED_TEXTS and size <= MAX_LABELLED_CHARS
            raise LabelsNeeded(Unlabelled(instruction, options, missing * fits, len(missing), size))
        given = column.map(known).astype("str")
        name = column.name if isinstance(column.name, str) else None
        rows = column.index if isinstance(texts, pd.Series) else None
        fields = {"column": name, "row": rows, "text": column.to_numpy(), "label": given.to_numpy()}
        frame = pd.DataFrame({"instruction": instruction, **fields}).dropna(subset="label")
        if instruction in self._labelled:
            frame = pd.concat([self._labelled[instruction], frame]).drop_duplicates()
        self._labelled[instruction] = frame
        return given.rename("label")

    def _check(self, instruction: object, options: list[str]) -> None:
        if not (isinstance(instruction, str) and 0 < len(instruction) <= MAX_INSTRUCTION_CHARS):
            raise Unusable(f"label_texts takes an instruction of up to {MAX_INSTRUCTION_CHARS} characters.")
        are_short = all(isinstance(each, str) and 0 < len(each) <= MAX_LABEL_CHARS for each in options)
        if not (are_short and 2 <= len(options) <= MAX_LABELS):
            raise Unusable(
                f"label_texts takes a list of 2 to {MAX_LABELS} labels, "
                f"each a string of up to {MAX_LABEL_CHARS} characters."
            )
        if len({*self._labelled, instruction}) > MAX_LABELLINGS:
            raise Unusable(f"A program may give label_texts at most {MAX_LABELLINGS} instructions.")

    def rows(self) -> pd.DataFrame:
        """Every row that was labelled, for review."""
        return pd.concat(self._labelled.values(), ignore_index=True)

    def summaries(self) -> list[Labelling]:
        return [
            Labelling(
                instruction,
                next(iter(frame["column"].dropna()), None),
                frame["text"].nunique(),
                {str(label): int(count) for label, count in frame["label"].value_counts().items()},
            )
            for instruction, frame in self._labelled.items()
        ]
