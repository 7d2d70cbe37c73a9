"""Model formulas in Wilkinson and Rogers' notation, such as `y ~ age + sex * log(dose)`.

They are parsed here, and never run. Each variable is an expression of the schema's own language.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from gatekeeper.data.expressions import LONGEST, parse
from gatekeeper.errors import InputError

MOST_TERMS = 200
DEEPEST = 20

_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`""")
_WRAPPER = re.compile(r"(C|factor|as\.factor|I)\s*(\(.*\))", re.S)
_CONDITION = re.compile(r"[<>=]|\b(?:in|and|or|not|if)\b")


@dataclass(frozen=True)
class Variable:
    text: str  # an expression
    as_labels: bool = False  # whether its numbers are labels, as in `C(stage)`

    @property
    def columns(self) -> tuple[str, ...]:
        return parse(self.text).columns


Term = tuple[Variable, ...]  # more than one make an interaction


@dataclass(frozen=True)
class Formula:
    outcome: Variable | None
    terms: tuple[Term, ...]  # main effects first


def parse_formula(text: str) -> Formula:
    if len(text) > LONGEST:
        raise InputError(f"the formula is longer than {LONGEST:,} characters.")
    *left, right = (part for _, part in _split(text, "~"))
    if len(left) > 1:
        raise InputError("the formula has more than one `~`.")
    outcome = parse_variable(left[0]) if left and left[0] else None
    return Formula(outcome, tuple(sorted(_sum(right, 0), key=len)))


def parse_variable(text: str) -> Variable:
    wrapped = _WRAPPER.fullmatch(text)
    if wrapped and _is_bracketed(wrapped[2]):
        variable = Variable(_with_powers(wrapped[2][1:-1].strip()), as_labels=wrapped[1] != "I")
    else:
        variable = Variable(_with_powers(text[1:-1].strip() if _is_bracketed(text) else text))
    if not variable.columns:
        raise InputError(f"`{text}` names no column.")
    return variable


def _sum(text: str, depth: int) -> list[Term]:
    terms: dict[frozenset[Variable], Term] = {}
    for sign, part in _split(text, "+-"):
        if part == "0" or (sign, part) == ("-", "1"):
            raise InputError("every model has an intercept, so take out `0` or `- 1`.")
        for term in [] if part == "1" else _crossed(part, depth):
            if sign == "-":
                terms.pop(frozenset(term), None)
            else:
                terms.setdefault(frozenset(term), term)
    return _limited([*terms.values()])


def _crossed(text: str, depth: int) -> list[Term]:
    """`a * b` is `a + b + a:b`."""
    terms: list[Term] = []
    for _, part in _split(text, "*"):
        more = _interaction(part, depth)
        terms = _limited([*terms, *more, *_products(terms, more)])
    return terms


def _interaction(text: str, depth: int) -> list[Term]:
    terms: list[Term] = [()]
    for _, part in _split(text, ":"):
        terms = _limited(_products(terms, _operand(part, depth)))
    return terms


def _operand(text: str, depth: int) -> list[Term]:
    if not text or text == "." or depth > DEEPEST:
        raise InputError("the formula is incomplete. Name each term, as in `age + sex * dose`.")
    if _is_bracketed(text) and not _CONDITION.search(_outermost(text[1:-1])):
        return _sum(text[1:-1], depth + 1)
    if re.search(r"[/^|<>=]", _outermost(text)):  # each means something else in R than here
        raise InputError(f"write `{text}` as `I({text})`, if it is one variable.")
    return [(parse_variable(text),)]


def _products(left: list[Term], right: list[Term]) -> list[Term]:
    return [tuple(dict.fromkeys(a + b)) for a, b in product(left, right)]


def _limited(terms: list[Term]) -> list[Term]:
    if len(terms) > MOST_TERMS:
        raise InputError(f"the formula has more than {MOST_TERMS} terms.")
    return terms


def _split(text: str, signs: str) -> Iterator[tuple[str, str]]:
    """The parts between the signs that stand outside brackets, each with the sign before it."""
    places = [at for at, character in enumerate(_outermost(text)) if character in signs]
    for start, end in zip([-1, *places], [*places, len(text)], strict=True):
        yield text[start] if start >= 0 else "", text[start + 1 : end].strip()


def _outermost(text: str) -> str:
    """The text with whatever is quoted or bracketed blanked, so that positions still agree."""
    kept, depth = [], 0
    for character in _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), text):
        depth -= character in ")]"
        kept.append(character if depth == 0 else " ")
        depth += character in "(["
    return "".join(kept)


def _is_bracketed(text: str) -> bool:
    return re.fullmatch(r"\( *\)", _outermost(text)) is not None


def _with_powers(text: str) -> str:
    """R writes a power with `^`."""
    return re.sub(rf"{_QUOTED.pattern}|\^", lambda m: "**" if m[0] == "^" else m[0], text)
