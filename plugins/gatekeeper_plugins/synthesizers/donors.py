"""Column models that give each synthetic row the value of a real row, its donor."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gatekeeper.plugin import ColumnModel, Floats, Ints, Mask, Table
from gatekeeper_plugins.synthesizers.bins import Bytes, binned, binning

AMOUNT = 0

# From a line of bins for each predictor to a donor for each row.
Picker = Callable[[Bytes, np.random.Generator], Ints]


def states(table: Table, column: str) -> Ints:
    """For a numeric column: AMOUNT, then a number for a blank and for each code."""
    values = table.values(column)
    state = np.isnan(values).astype(np.int64)
    for number, code in enumerate(table.columns[column].codes, start=2):
        state[values == code] = number
    return state


@dataclass(frozen=True)
class Lesson:
    """One thing to predict, with the real rows sorted by it. It is not the same for all."""

    bins: Bytes  # a line for each predictor
    nominal: Mask  # which of those are labels
    target: Floats
    ordered: bool
    person: Ints  # empty where everyone has one row


@dataclass(frozen=True)
class Fitted:
    """A model of one column, to draw from as often as needed."""

    values: Floats
    cuts: Mapping[str, Floats]
    pick_state: Picker  # or label
    has_amount: Mask
    pick_amount: Picker | None

    def draw(self, given: Mapping[str, Floats], rows: int, rng: np.random.Generator) -> Floats:
        """`given` holds each predictor, in the form that `Table.values` gives."""
        bins = _lines([binned(given[name], cuts) for name, cuts in self.cuts.items()], rows)
        donors = self.pick_state(bins, rng)
        if self.pick_amount:
            wanted = self.has_amount[donors]
            donors[wanted] = self.pick_amount(bins.compress(wanted, axis=1), rng)
        return self.values[donors]


class DonorModel(ColumnModel):
    """A numeric column is two steps: blank, code or amount; and then which amount."""

    @abstractmethod
    def learn(self, lesson: Lesson) -> Picker:
        """The donors that it picks are places in `lesson.target`."""

    def draw(self, real: Table, column: str, made: Table, rng: np.random.Generator) -> Floats:
        given = {name: made.values(name) for name in made.features}
        return self.fit(real, column, list(given)).draw(given, len(made), rng)

    def fit(self, real: Table, column: str, predictors: Sequence[str]) -> Fitted:
        bins = _lines([binning(real, name)[1] for name in predictors], len(real))
        nominal = np.array([real.columns[name].is_categorical for name in predictors], dtype=bool)

        def picker(target: Floats, rows: Ints, *, ordered: bool) -> Picker:
            rows = rows[np.argsort(target[rows], kind="stable")]
            if target[rows[0]] == target[rows[-1]]:
                return lambda given, rng: np.full(given.shape[1], rows[0])
            person = real.person[rows] if real.people < len(real) else rows[:0]
            pick = self.learn(Lesson(bins.take(rows, 1), nominal, target[rows], ordered, person))
            return lambda given, rng: rows[pick(given, rng)]

        values, numeric = real.values(column), real.columns[column].is_numeric
        state = states(real, column) if numeric else real.labels(column)
        has_amount = (state == AMOUNT) & numeric
        return Fitted(
            values,
            {name: binning(real, name)[0] for name in predictors},
            picker(state.astype(float), np.arange(len(real)), ordered=False),
            has_amount,
            picker(values, np.flatnonzero(has_amount), ordered=True) if has_amount.any() else None,
        )


def _lines(lines: Sequence[Bytes], rows: int) -> Bytes:
    return np.array(lines, dtype=np.uint8).reshape(len(lines), rows)


class Sample(ColumnModel):
    """Draws from the whole column, whatever the other columns hold."""

    name = "sample"

    def draw(self, real: Table, column: str, made: Table, rng: np.random.Generator) -> Floats:
        return rng.choice(real.values(column), len(made))
