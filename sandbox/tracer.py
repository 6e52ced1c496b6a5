"""Walks a finished pandas program, with what was seen as it ran, to find the cells behind its value."""

import ast
import builtins
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce

from sandbox import methods
from sandbox.calls import Argument, Call
from sandbox.citations import cells_used
from sandbox.frames import Source, Tables
from sandbox.functions import call_function
from sandbox.indexing import INDEXERS, Lookup, look_up
from sandbox.joins import Joins, site_of
from sandbox.lineage import NOTHING, Ledger, Lineage
from sandbox.methods import ACCESSORS
from sandbox.observation import COMPREHENSIONS, Observations, Seen
from sandbox.protocol import LABEL_TEXTS, NAMED_PARTS
from sandbox.provenance import Citation, Part, followed, links_in
from sandbox.records import CellsUsed
from sandbox.syntax import MUTATORS, is_print, may_have_effect, parameters, statistics_imports


@dataclass
class _Binding:
    lineage: Lineage
    identity: int
    """The object's id, shared by names for one object; 0 for a value that cannot change."""


class Tracer:
    def __init__(self, tables: Tables, seen: Observations, given: dict[Source, Seen], joins: Joins) -> None:
        """`given` has the frames that the program was handed, as they were at first."""
        self._tables, self._seen, self._ledger = tables, seen, Ledger()
        self._pairs = joins.pairs
        self._functions = {LABEL_TEXTS, NAMED_PARTS}
        self._sources = {
            source: _Binding(_whole(source, first), first.identity) for source, first in given.items()
        }
        self._names = {
            name: self._sources[each] for name, each in tables.first_table().items() if each in given
        }
        self._captured: set[str] = set()
        self._rows_lost = False
        self._condition = NOTHING  # Of the `if` statements around the one being walked.

    def trace(self, tree: ast.Module, *, value_is_result: bool) -> list[CellsUsed]:
        self._functions |= statistics_imports(tree)
        for statement in tree.body if value_is_result else tree.body[:-1]:
            self._statement(statement)
        if value_is_result:
            value = self._names["result"].lineage if "result" in self._names else NOTHING
        else:
            assert isinstance(tree.body[-1], ast.Expr)
            value = self._value(tree.body[-1].value)
        citations = followed(self._ledger.cite(value))
        if self._rows_lost:
            citations = [replace(each, rows=None) for each in citations]
        return cells_used(self._tables, self._ledger.columns, citations)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Expr(value):
                self._for_effect(value)
            case ast.Assign(targets, value):
                self._assign(targets, value)
            case ast.AnnAssign(target, _, value) if value:
                self._assign([target], value)
            case ast.AugAssign(target, _, value):
                self._store(target, self._value(value), keeps_old=True)
            case ast.If(test, body, otherwise):
                outer = self._condition
                self._condition = self._ledger.blend([outer, self._value(test)])
                for statement in body if self._seen.ran(body[0]) else otherwise:
                    self._statement(statement)
                self._condition = outer
            case _:
                self._rows_lost |= self._unfollowed(node).touches_table

    def _for_effect(self, node: ast.expr) -> None:
        if is_print(node) and not any(map(may_have_effect, ast.walk(node))):
            return
        lineage = self._value(node)
        if isinstance(node, COMPREHENSIONS):
            self._rows_lost |= lineage.touches_table
        elif isinstance(node, ast.Call) and not is_print(node):  # Such as random.shuffle(names).
            self._change(node.args, lineage)

    def _assign(self, targets: list[ast.expr], value: ast.expr) -> None:
        match targets, value:
            case [ast.Tuple(names)], ast.Tuple(items) if not any(
                isinstance(each, ast.Starred) for each in (*names, *items)
            ):
                stores = list(zip(names, map(self._argument, items), strict=True))
            case _:
                argument = self._argument(value)
                stores = [(target, argument) for target in targets]
        for target, argument in stores:
            if isinstance(target, ast.Name):
                self._bind(target.id, argument.lineage, argument.seen.identity)
            else:
                self._store(target, argument.lineage)

    def _bind(self, name: str, lineage: Lineage, identity: int) -> None:
        lineage = lineage if lineage.touches_table else self._condition
        self._names[name] = _Binding(lineage, identity)
        if name in self._captured and lineage.touches_table:  # A function defined earlier can see it.
            self._ledger.cite(lineage)
            self._rows_lost = True

    def _store(self, target: ast.expr, lineage: Lineage, *, keeps_old: bool = False) -> None:
        match target:
            case ast.Name(name) if keeps_old and name in self._names and self._names[name].identity:
                self._change([target], lineage)
            case ast.Name(name):
                old = self._names[name].lineage if keeps_old and name in self._names else NOTHING
                self._bind(name, self._ledger.blend([old, lineage]), 0)
            case ast.Tuple(items) | ast.List(items):
                for item in items:
                    self._store(item, lineage)
            case ast.Starred(item):
                self._store(item, lineage)
            case ast.Subscript(ast.Name() as frame, key) if self._is_column_of(frame, key):
                self._set_column(frame, key, lineage, keeps_old=keeps_old)
            case ast.Subscript(ast.Attribute(ast.Name() as frame, "loc" | "at"), ast.Tuple([rows, key])) if (
                self._is_column_of(frame, key) and self._seen[rows].kind != "function"
            ):
                self._set_column(frame, key, lineage, keeps_old=True, rows=self._value(rows))
            case _:
                self._change([target], self._ledger.blend([lineage, *self._children(target)]))

    def _is_column_of(self, frame: ast.Name, key: ast.expr) -> bool:
        is_frame = self._seen[frame].kind == "frame" and self._value(frame).fields is not None
        return is_frame and self._seen[key].kind == "scalar"

    def _set_column(
        self, name: ast.Name, key: ast.expr, value: Lineage, *, keeps_old: bool, rows: Lineage = NOTHING
    ) -> None:
        frame, label = self._value(name), self._seen[key].value
        fields = dict(frame.fields or {})
        self._ledger.cite(self._value(key))
        old = fields.get(label, Part()) if keeps_old else Part()
        self._ledger.cite(rows)
        chose = self._ledger.chosen(replace(frame, chosen_by=Part()), rows).chosen_by
        fields[label] = old | self._ledger.part_within(frame, value) | chose
        self._rebind(self._seen[name].identity, replace(frame, fields=fields))

    def _change(self, nodes: Iterable[ast.expr], cause: Lineage) -> None:
        """Notes that the objects in `nodes` may have been changed in place."""
        for node in nodes:
            while isinstance(node, ast.Attribute | ast.Subscript):
                node = node.value
            if not isinstance(node, ast.Name) or node.id == "tables":
                self._rows_lost |= cause.touches_table and not isinstance(node, ast.Constant)
            elif binding := self._names.get(node.id):
                binding.lineage = self._ledger.blend([binding.lineage, cause])
                self._rebind(binding.identity, binding.lineage)
            elif node.id not in ("pd", "np"):
                self._bind(node.id, cause, 0)

    def _rebind(self, identity: int, lineage: Lineage) -> None:
        for name, binding in [*self._names.items(), *self._sources.items()]:
            if identity and binding.identity == identity:
                binding.lineage = lineage
                if name in self._captured:
                    self._ledger.cite(lineage)
                    self._rows_lost = True

    def _argument(self, node: ast.expr) -> Argument:
        return Argument(self._value(node), self._seen[node])

    def _children(self, node: ast.AST) -> list[Lineage]:
        children = (
            each.value if isinstance(each, ast.keyword) else each for each in ast.iter_child_nodes(node)
        )
        return [self._value(each) for each in children if isinstance(each, ast.expr)]

    def _value(self, node: ast.expr) -> Lineage:
        """The lineage of an expression, checked against what was seen of its value."""
        lineage, seen = self._derive(node), self._seen[node]
        if lineage.source:
            self._ledger.read(lineage, [])
        if lineage.fields is not None and not lineage.is_grouped:
            names = seen.index if lineage.is_row else seen.columns
            if names is None or names.tolist() != list(lineage.fields):
                return self._ledger.blend([lineage])
        if lineage.aligned and lineage.rows is not None and seen.length is not None:
            same_labels = lineage.index is None or (
                seen.index is not None and lineage.index.equals(seen.index)
            )
            if seen.length != len(lineage.rows) or not same_labels:
                return replace(lineage.loosened(), rows=None)
        return lineage

    def _derive(self, node: ast.expr) -> Lineage:
        seen = self._seen[node]
        match node:
            case ast.Name(name):
                return self._look_up_name(name)
            case ast.Subscript():
                return self._subscript(node)
            case ast.Attribute(owner, name):
                lineage = self._value(owner)
                if self._is_accessor(node) and lineage.fields is None:
                    return lineage
                if self._is_accessor(owner):
                    return self._ledger.row_by_row([lineage], seen)
                found = methods.read_attribute(self._ledger, lineage, name, self._seen[owner], seen)
                return found or self._picked(self._ledger.blend([lineage]), self._seen[owner], name)
            case ast.Call():
                return self._call(node)
            case ast.Compare(_, operators) if any(isinstance(each, ast.In | ast.NotIn) for each in operators):
                return self._ledger.blend(self._children(node))
            case ast.BinOp() | ast.Compare() | ast.UnaryOp():
                return self._ledger.row_by_row(self._children(node), seen)
            case ast.BoolOp(_, operands):
                return self._ledger.blend(self._value(each) for each in operands if self._seen.ran(each))
            case ast.IfExp(test, first, second):
                tested = self._ledger.blend([self._value(test)])
                taken = [self._value(each) for each in (first, second) if self._seen.ran(each)]
                return self._ledger.blend(taken if any(each.touches_table for each in taken) else [tested])
            case ast.NamedExpr(ast.Name(name), value):
                self._bind(name, lineage := self._value(value), seen.identity)
                return lineage
            case ast.Lambda():
                return self._unfollowed(node)
            case _ if isinstance(node, COMPREHENSIONS):
                first = node.generators[0].iter
                return self._ledger.blend([self._value(first), self._unfollowed(node, but=first)])
        return self._ledger.blend(self._children(node))

    def _look_up_name(self, name: str) -> Lineage:
        if name in self._names:
            return self._names[name].lineage
        if name == "tables":
            return self._ledger.blend(
                each.lineage for source, each in self._sources.items() if source.frame == "df"
            )
        return NOTHING

    def _is_accessor(self, node: ast.expr) -> bool:
        return (
            isinstance(node, ast.Attribute)
            and node.attr in ACCESSORS
            and self._seen[node.value].kind == "series"
            and self._seen[node].kind == "other"
        )

    def _subscript(self, node: ast.Subscript) -> Lineage:
        owner, indexer = node.value, None
        keys = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        choosers = [self._value(each) for each in keys]
        key = self._ledger.blend(choosers)
        if isinstance(owner, ast.Name) and owner.id == "tables" and "tables" not in self._names:
            return self._sources[Source(self._seen[node.slice].value, "df")].lineage
        if isinstance(owner, ast.Attribute) and owner.attr in INDEXERS:
            indexer = owner.attr
            owner = owner.value
        lineage = self._value(owner)
        if self._is_accessor(owner):
            return self._ledger.row_by_row([lineage], self._seen[node], [key])
        lookup = Lookup(indexer, self._seen[owner], [self._key(each) for each in keys], self._seen[node])
        if found := look_up(self._ledger, reduce(self._ledger.chosen, choosers, lineage), lookup):
            return found
        blended = self._picked(self._ledger.blend([lineage, key]), lookup.target, lookup.keys[-1].value)
        return blended.emptied() if lookup.result.index is not None and not lookup.result.length else blended

    def _picked(self, lineage: Lineage, target: Seen, label: object) -> Lineage:
        """One column of a frame that went through an unknown step: not every column is a value column."""
        if target.columns is None or not isinstance(label, str) or label not in target.columns:
            return lineage

        def narrowed(citation: Citation) -> Citation:
            links = frozenset(links_in(citation.columns))
            table = self._tables.arrow[citation.source] if isinstance(citation.source, Source) else None
            if table is None or len(citation.columns) - len(links) != table.num_columns:
                return citation
            return replace(citation, columns=citation.columns & {label} | links)

        return Lineage(part=Part(elsewhere=tuple(map(narrowed, lineage.part.elsewhere))))

    def _key(self, node: ast.expr) -> Seen:
        if not isinstance(node, ast.Slice):
            return self._seen[node]
        bounds = [each and self._seen[each].value for each in (node.lower, node.upper, node.step)]
        return Seen("scalar", value=slice(*bounds))

    def _call(self, node: ast.Call) -> Lineage:
        function, seen = node.func, self._seen[node]
        owner = function.value if isinstance(function, ast.Attribute) else function
        name = function.attr if isinstance(function, ast.Attribute) else getattr(function, "id", "")
        positional = [self._argument(each) for each in node.args]
        named = {
            each.arg or f"**{place}": self._argument(each.value) for place, each in enumerate(node.keywords)
        }
        pairs = self._pairs.get(site_of(function))
        call = Call(name, self._value(owner), self._seen[owner], positional, named, seen, pairs)
        if name == "query":
            call = self._with_query_variables(call)
        is_spread = any(isinstance(each, ast.Starred) for each in node.args) or any(
            "*" in each for each in named
        )
        is_library = (
            isinstance(owner, ast.Name)
            and owner.id not in self._names
            and (
                owner.id in ("pd", "np")
                or (owner is function and (name in self._functions or hasattr(builtins, name)))
            )
        )
        # Series.add is arithmetic, where set.add is a change.
        changes = "inplace" in named or (
            name in MUTATORS and not (name == "add" and call.target.index is not None)
        )
        # A model learns in place. One that has no name is known only by what `fit` returns.
        changes |= name.startswith(("fit", "partial_fit")) and not isinstance(owner, ast.Call)
        found = None
        if is_library and not is_spread:
            found = call_function(self._ledger, call)
        elif self._is_accessor(owner):
            found = self._ledger.row_by_row([call.receiver], seen, call.inputs)
        elif owner is not function and not is_spread and not changes:
            found = methods.call_method(self._ledger, call)
        if found:
            return found
        blended = self._ledger.blend([call.receiver, *call.inputs])
        if changes and owner is not function:
            self._change([owner], blended)
        elif owner is function and not is_library:  # The program's own function may change its arguments.
            self._change(
                (each for each in node.args if isinstance(each, ast.Name) and self._seen[each].identity),
                blended,
            )
        return blended

    def _with_query_variables(self, call: Call) -> Call:
        names = [name for each in call.arguments for name in re.findall(r"@\s*(\w+)", str(each.seen.value))]
        variables = self._ledger.blend(map(self._look_up_name, names))
        return replace(call, receiver=self._ledger.chosen(call.receiver, variables))

    def _unfollowed(self, node: ast.AST, but: ast.expr | None = None) -> Lineage:
        """Code that may run many times, or later, and was not observed: it may use whatever it names."""
        skipped = set(ast.walk(but)) if but else set()
        own = parameters(node)
        inputs = []
        for each in ast.walk(node):
            if each in skipped:
                continue
            match each:
                case ast.Subscript(ast.Name(name), ast.Constant(str(label)), ast.Load()) if (
                    label in ((lineage := self._look_up_name(name)).fields or ()) and name not in own
                ):
                    inputs.append(self._ledger.column(lineage, label))
                    skipped.add(each.value)
                    self._captured.add(name)
                case ast.Name(name) if name not in own:
                    inputs.append(self._look_up_name(name))
                    self._captured.add(name)
                case ast.Constant(str(text)) if "@" in text:  # It may be a query that names variables.
                    names = re.findall(r"@\s*(\w+)", text)
                    inputs.extend(map(self._look_up_name, names))
                    self._captured.update(names)
                case ast.FunctionDef(name):
                    self._names[name] = _Binding(NOTHING, 0)
        return self._ledger.blend(inputs)


def _whole(source: Source, seen: Seen) -> Lineage:
    assert seen.columns is not None
    fields = {name: Part(frozenset([name])) for name in seen.columns.tolist()}
    return Lineage(source, seen.index, aligned=True, index=seen.index, fields=fields)
