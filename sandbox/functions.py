"""The lineage of the functions that programs call most: Python's, pandas', numpy's and the sandbox's own."""

from dataclasses import replace

from sandbox import matching, methods
from sandbox.calls import Call
from sandbox.lineage import Ledger, Lineage
from sandbox.protocol import LABEL_TEXTS
from sandbox.words import words

_ITEMWISE = words("""
    abs array asarray ceil cut exp floor isfinite isna isnan isnull list log log10 notna notnull round sqrt
    to_datetime to_numeric to_timedelta where
""")


def call_function(ledger: Ledger, call: Call) -> Lineage | None:
    """None for a function that may use anything in its arguments."""
    if call.name == LABEL_TEXTS and (texts := call.argument("texts", 0)):
        others = [each.lineage for each in call.arguments if each is not texts]
        return ledger.row_by_row([texts.lineage], call.result, others)
    if not call.positional:
        return None
    first, alone = call.positional[0], len(call.arguments) == 1
    if call.name == "len":
        return methods.row_count(first.lineage)
    if call.name in ("sum", "any", "count_nonzero") and alone:
        return methods.count_true(ledger, first.lineage, first.seen)
    if call.name == "merge":
        call = replace(call, receiver=first.lineage, target=first.seen, positional=call.positional[1:])
        return methods.call_method(ledger, call)
    if call.name == "zip":
        return matching.zipped(ledger, call)
    if call.name == "set" and alone and first.seen.kind in ("series", "sequence"):
        return matching.distinct(ledger, first.lineage, first.seen)
    if first.lineage.keyed and alone and call.name == ("dict" if first.seen.kind == "other" else "list"):
        return first.lineage
    if call.name in _ITEMWISE:
        return ledger.row_by_row(call.inputs, call.result)
    return None
