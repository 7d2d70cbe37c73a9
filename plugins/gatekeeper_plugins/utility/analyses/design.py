"""From a declared model to each table's complete cases, as a design matrix with the same terms."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from gatekeeper.plugin import Floats, Ints, Mask, Table
from gatekeeper.plugin.schema import DeclaredModel, Operand, Variable, parse

FEWEST = 10  # real people behind a label that is named, or an outcome that is compared
MOST_COLUMNS = 300
MOST_CELLS = 200_000_000


class UnfittableError(Exception):
    """Says why, in words that hold no real value."""


@dataclass(frozen=True, repr=False)
class Design:
    """One table's complete cases."""

    matrix: Floats
    outcome: Floats
    time: Floats
    person: Ints

    @property
    def people(self) -> int:
        return self.people_in(np.ones(len(self.person), dtype=bool))

    def people_in(self, rows: Mask) -> int:
        return len(np.unique(self.person[rows]))


@dataclass(frozen=True, repr=False)
class Contrast:
    """One column of the design: its name, and its values for the real rows, then the release's."""

    name: str
    values: Floats


def designs(model: DeclaredModel, real: Table, release: Table) -> tuple[list[str], Design, Design]:
    """The names of the terms, and the two designs. Labels take treatment contrasts."""
    tables = real, release
    is_real = np.arange(len(real) + len(release)) < len(real)
    person = np.concatenate([real.person, release.person])
    values = {variable: _values(variable, tables) for variable in model.variables}
    outcome = _outcome(model, tables, is_real)
    time = _values(model.time, tables).amounts if model.time else np.zeros(len(person))
    given = [outcome, time, *(operand.amounts for operand in map(_bare, values.values()))]
    complete = np.isfinite(given).all(axis=0) & (time >= 0)
    counted = np.where(complete & is_real, person, -1)
    if model.kind == "kaplan-meier":
        contrasts = [*_groups(values, counted, real)]
    else:
        contrasts = [*_terms(model, values, counted, real)]
    matrix = np.column_stack([contrast.values for contrast in contrasts])
    ours, theirs = (
        Design(matrix[rows], outcome[rows], time[rows], person[rows])
        for rows in (complete & is_real, complete & ~is_real)
    )
    return [contrast.name for contrast in contrasts], ours, theirs


def _values(variable: Variable, tables: tuple[Table, Table]) -> Operand:
    """The real rows' values and then the release's, with one list of labels."""
    expression = parse(variable.text)
    if lacking := [name for name in expression.columns if name not in tables[1].columns]:
        raise UnfittableError(f"the release has no column '{lacking[0]}'")
    ours, theirs = (expression.operand(table) for table in tables)
    if ours.labels is None:
        both = Operand(np.concatenate([ours.values, theirs.values]), codes=ours.codes)
        return both.as_labels() if variable.as_labels else both
    places = theirs.places_in(ours.labels)
    values = np.concatenate([ours.values, np.where(places < 0, np.nan, places)])
    return Operand(values, ours.labels)


def _bare(operand: Operand) -> Operand:
    return Operand(operand.values, codes=operand.codes)


def _outcome(model: DeclaredModel, tables: tuple[Table, Table], is_real: Mask) -> Floats:
    operand, name = _values(model.outcome, tables), _spelt(model.outcome)
    numbers = operand.amounts
    known = np.unique(numbers[is_real & ~np.isnan(numbers)])
    if model.kind in ("linear", "poisson"):
        if not len(known) or (model.kind == "poisson" and known[0] < 0):
            raise UnfittableError(f"'{name}' is not a number that this model can explain")
        return np.where(numbers < 0, np.nan, numbers) if model.kind == "poisson" else numbers
    if not len(known) and model.kind == "logistic":  # words: as in R, the later is the outcome
        numbers, known = operand.values, np.array(_in_order(operand, is_real))
    if len(known) != 2:
        raise UnfittableError(
            f"'{name}' is not a plain yes or no. Write a condition, such as `status == 2`"
        )
    return np.where(np.isin(numbers, known), numbers == known[1], np.nan)


def _terms(
    model: DeclaredModel, values: dict[Variable, Operand], person: Ints, real: Table
) -> Iterator[Contrast]:
    """A variable keeps its first label too where the term without it is not in the model."""
    present, count = {frozenset(term) for term in ((), *model.terms)}, 0
    for term in model.terms:
        factors = [
            _contrasts(each, values[each], person, real, frozenset(term) - {each} in present)
            for each in term
        ]
        count += int(np.prod([len(factor) for factor in factors]))
        _require_room(count, len(person))
        yield from (_crossed(parts, " × ") for parts in product(*factors))
    if not count:
        raise UnfittableError("none of its terms varies")


def _groups(values: dict[Variable, Operand], person: Ints, real: Table) -> Iterator[Contrast]:
    """A flag for each combination of labels."""
    factors = [
        _contrasts(v, o.as_labels(), person, real, drop_first=False) for v, o in values.items()
    ]
    _require_room(int(np.prod([len(factor) for factor in factors])), len(person))
    everyone = [[Contrast("everyone", np.ones(len(person)))]]
    return (_crossed(parts, ", ") for parts in product(*(factors or everyone)))


def _crossed(parts: tuple[Contrast, ...], sign: str) -> Contrast:
    name = sign.join(part.name for part in parts)
    return Contrast(name, np.prod([part.values for part in parts], axis=0))


def _contrasts(
    variable: Variable, operand: Operand, person: Ints, real: Table, drop_first: bool
) -> list[Contrast]:
    """`person` is -1 for a row that is not a real, complete case."""
    name = _spelt(variable)
    if operand.labels is None:
        return [Contrast(name, operand.amounts)]
    places = _in_order(operand, person >= 0)
    _require_room(len(places), len(person))
    flags = {operand.labels[int(place)]: operand.values == place for place in places}
    is_named = {
        k: len(np.unique(person[flag & (person >= 0)])) >= FEWEST for k, flag in flags.items()
    }
    first = next(filter(is_named.__getitem__, flags), None)
    if first is None:
        raise UnfittableError(f"no label of '{name}' has {FEWEST} real people")
    column = real.columns.get(name)
    spelt = dict(zip(column.labels, column.spellings, strict=False)) if column else {}
    return [
        Contrast(
            f"{name} = {spelt.get(label, label) if is_named[label] else 'a rare label'}",
            flag.astype(float),
        )
        for label, flag in flags.items()
        if not (drop_first and label == first)
    ]


def _in_order(operand: Operand, rows: Mask) -> list[float]:
    """The labels that those rows have: numbers by size, and words by the alphabet."""
    labels, places = operand.labels or (), np.unique(operand.values[rows])
    places = places[~np.isnan(places)]
    sizes = np.nan_to_num(Operand(places, operand.labels).numbers, nan=np.inf)
    return [
        p for *_, p in sorted((s, labels[int(p)], p) for s, p in zip(sizes, places, strict=True))
    ]


def _require_room(columns: int, rows: int) -> None:
    if columns > MOST_COLUMNS or columns * rows > MOST_CELLS:
        raise UnfittableError(
            "it has too many terms or groups. Pool labels, or write a condition like `(age > 65)`"
        )


def _spelt(variable: Variable) -> str:
    return variable.text.replace("`", "")
