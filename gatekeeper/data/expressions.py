"""The formulas and conditions of a schema. They are parsed and worked out here, never run.

Conditions are 1 or 0. NaN is "unknown", which a blank makes of whatever depends on it.
"""

import ast
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gatekeeper.data import operations
from gatekeeper.data.inference.cells.text import fold
from gatekeeper.data.operations import Operand
from gatekeeper.data.table import Floats, Table
from gatekeeper.errors import InputError, near_miss

LONGEST = 4000
DEEPEST = 100

_WORDS = {"and", "or", "not", "in", "if", "else"}
_ALLOWED = "columns, numbers, labels, + - * / // % **, comparisons, in, and, or, not, if, functions"
_TOKEN = re.compile(
    r"""'[^']*'|"[^"]*"|\d[\w.]*|`(?P<quoted>[^`]+)`|(?P<bare>[^\W\d][\w.]*)(?P<call>\s*\()?"""
)
_NODES = (
    *(ast.Name, ast.Load, ast.Constant, ast.Call, ast.IfExp, ast.Compare, ast.In, ast.NotIn),
    *(ast.BinOp, ast.BoolOp, ast.And, ast.Or, ast.UnaryOp, ast.Not, ast.USub, ast.UAdd),
    *operations.ARITHMETIC,
    *operations.COMPARISONS,
)


@dataclass(frozen=True, eq=False)
class Expression:
    text: str
    columns: tuple[str, ...]
    _tree: ast.expr  # in which the nth column is named `_n`

    def operand(self, table: Table) -> Operand:
        with self._working():
            return self._value(self._tree, table)

    def evaluate(self, table: Table) -> Floats:
        """A number for each row."""
        with self._working():
            return np.broadcast_to(self.operand(table).numbers, len(table)).copy()

    def assignments(self, table: Table) -> dict[str, float]:
        """What `a == -8 and blank(b)` sets, in the form of `Table.values`; else nothing."""
        tree = self._tree
        parts = tree.values if isinstance(tree, ast.BoolOp) and type(tree.op) is ast.And else [tree]
        with self._working():
            found = [self._assignment(part, table) for part in parts]
        return dict(filter(None, found)) if all(found) else {}

    def renamed(self, names: Mapping[str, str]) -> str:
        """The text, with other names for its columns."""

        def replaced(token: re.Match[str]) -> str:
            name = _column_in(token)
            return token[0] if name is None or names[name] == name else f"`{names[name]}`"

        return _TOKEN.sub(replaced, self.text)

    @contextmanager
    def _working(self) -> Iterator[None]:
        try:
            with np.errstate(all="ignore"):
                yield
        except operations.MismatchError as cause:
            raise InputError(f"`{self.text}`: {cause}") from None

    def _assignment(self, node: ast.expr, table: Table) -> tuple[str, float] | None:
        match node:
            case ast.Call(func=ast.Name(id="blank"), args=[ast.Name() as name]):
                return self._name(name), np.nan
            case ast.Compare(left=ast.Name() as name, ops=[ast.Eq()], comparators=[other]):
                if not any(isinstance(part, ast.Name) for part in ast.walk(other)):
                    column = table.columns[self._name(name)]
                    value = float(self._value(other, table).as_values_of(column)[0])
                    return None if np.isnan(value) else (column.name, value)
        return None

    def _name(self, node: ast.Name) -> str:
        return self.columns[int(node.id[1:])]

    def _value(self, node: ast.expr, table: Table) -> Operand:
        def value(part: ast.expr) -> Operand:
            return self._value(part, table)

        match node:
            case ast.Name():
                return Operand.of_column(table, self._name(node))
            case ast.Constant(value=str(label)):
                return Operand.of_label(fold(label))
            case ast.Constant(value=float(number) | int(number)):
                return Operand(np.array([float(number)]))
            case ast.Call(func=ast.Name(id=function)):
                return operations.call(function, [*map(value, node.args)])
            case ast.IfExp():
                return operations.choose(value(node.test), value(node.body), value(node.orelse))
            case ast.BinOp():
                return operations.calculate(node.op, value(node.left), value(node.right))
            case ast.UnaryOp():
                return operations.unary(node.op, value(node.operand))
            case ast.BoolOp():
                return operations.connect(node.op, [*map(value, node.values)])
        assert isinstance(node, ast.Compare)
        links = zip([node.left, *node.comparators], node.ops, node.comparators, strict=False)
        tests = [operations.compare(value(a), op, [*map(value, _items(b))]) for a, op, b in links]
        return operations.connect(ast.And(), tests)


@lru_cache(maxsize=1024)
def parse(text: str) -> Expression:
    if len(text) > LONGEST:
        raise InputError(f"An expression is longer than {LONGEST:,} characters. Split it up.")
    columns: dict[str, str] = {}

    def replaced(token: re.Match[str]) -> str:
        if (name := _column_in(token)) is not None:
            return f" {columns.setdefault(name, f'_{len(columns)}')} "
        return token[0].title() if token[0].lower() in ("true", "false") else token[0]

    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(f"({_TOKEN.sub(replaced, text)}\n)", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        advice = "Compare with ==, quote labels, and put `backticks` round an unusual column name."
        raise InputError(f"`{text}` is not an expression. {advice}") from None
    if fault := next(_faults(tree, set(columns.values())), None):
        raise InputError(f"`{text}`: {fault}")
    return Expression(text, tuple(columns), tree)


def _column_in(token: re.Match[str]) -> str | None:
    bare = token["bare"]
    if bare and (token["call"] or bare in _WORDS or bare.lower() in ("true", "false")):
        return None
    return bare or token["quoted"]


def _items(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.Tuple | ast.List) else [node]


def _faults(node: ast.AST, columns: set[str], depth: int = 0) -> Iterator[str]:
    children = list(ast.iter_child_nodes(node))
    if depth > DEEPEST:
        yield "it is nested too deeply. Split it into several derived columns."
    elif isinstance(node, ast.Call):
        yield from _call_faults(node)
        children = children[1:]
    elif isinstance(node, ast.Compare) and isinstance(node.ops[-1], ast.In | ast.NotIn):
        children = [*children[:-1], *(_items(node.comparators[-1]) or [ast.Tuple([])])]
    elif not isinstance(node, _NODES) or not _is_plain(node, columns):
        yield f"only these are allowed: {_ALLOWED}."
    for child in children:
        yield from _faults(child, columns, depth + 1)


def _is_plain(node: ast.AST, columns: set[str]) -> bool:
    if isinstance(node, ast.Constant):
        value = node.value
        return isinstance(value, str) or (isinstance(value, int | float) and abs(value) < 1e300)
    return not isinstance(node, ast.Name) or node.id in columns


def _call_faults(call: ast.Call) -> Iterator[str]:
    name = call.func.id if isinstance(call.func, ast.Name) else ""
    if name not in operations.FUNCTIONS:
        yield f"unknown function. {near_miss(name, operations.FUNCTIONS)}"
    elif len(call.args) not in operations.FUNCTIONS[name][0]:
        yield f"{name}() is given the wrong number of values."
