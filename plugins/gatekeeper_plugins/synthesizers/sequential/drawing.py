"""Synthetic rows while they are drawn, column by column."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gatekeeper.data.completion import at_precision, with_derived
from gatekeeper.data.expressions import parse
from gatekeeper.data.table import stored
from gatekeeper.errors import PluginError
from gatekeeper.plugin import Column, ColumnModel, Floats, Ints, Table, protect
from gatekeeper.synthesis.constraints import Requirement, RowConstraint, breaches, inputs
from gatekeeper.synthesis.protection import is_rare
from gatekeeper.synthesis.spans import Span, protect_spans
from gatekeeper_plugins.synthesizers.bins import Bytes, binned
from gatekeeper_plugins.synthesizers.sequential.donors import DonorModel

_REDRAWS = 12

Sampler = Callable[[Ints], Floats]  # from the numbers of synthetic rows to a value for each


@dataclass(repr=False)
class Drawing:
    """`real` also holds the spans and regressors, and `values` takes them as they become known."""

    real: Table
    person: Ints
    requirements: Sequence[Requirement]
    protects: bool
    rng: np.random.Generator
    values: dict[str, Floats] = field(default_factory=dict)
    bins: dict[str, Bytes] = field(default_factory=dict)

    def add(self, name: str, values: Floats) -> None:
        """With each derived column that can now be worked out."""
        self.values[name] = values
        for other, formula in self.real.schema.derived.items():
            needed = parse(formula).columns
            is_due = other in self.real.features and other not in self.values
            if is_due and set(needed) <= self.values.keys():
                self.add(other, with_derived(self.real, self.table(needed)).values(other))

    def table(self, names: Iterable[str], rows: Ints | slice = slice(None)) -> Table:
        columns = {name: self.real.columns[name] for name in names}
        cells = {name: stored(column, self.values[name][rows]) for name, column in columns.items()}
        person = self.person[rows]
        frame = pd.DataFrame(cells, pd.RangeIndex(len(person)))
        return Table(self.real.name, columns, frame, person, self.real.schema)

    def draw(
        self, name: str, model: ColumnModel, predictors: Sequence[str], span: Span | None
    ) -> None:
        """A value that breaks a requirement is drawn again, given the same earlier columns."""
        known = {name, *self.values}
        due = [
            r
            for r in self.requirements
            if name in (n := inputs(self.real, r.columns)) and known >= set(n)
        ]
        rules = [r for r in due if isinstance(r, RowConstraint) and name in r.sets]
        rules = [rule for rule in rules if set(rule.when.columns) <= self.values.keys()]
        sample = self._protected(name, self._sampler(model, self._unruled(rules), name, predictors))
        if span:
            sample = self._spanned(span, sample, model, predictors)
        rows = np.arange(len(self.person))
        self.values[name] = values = sample(rows)
        for rule in rules:
            values[rule.applies(self.table(rule.when.columns))] = rule.sets[name]
        read = inputs(self.real, [column for each in due for column in each.columns])
        for _ in range(_REDRAWS if due else 0):
            rows = rows[breaches(due, with_derived(self.real, self.table(read, rows))) > 0]
            if not len(rows):
                break
            # A blank breaks nothing, so keeping those would add blanks.
            again = sample(rows)
            values[rows] = np.where(np.isnan(again), values[rows], again)
        self.add(name, values)
        if span:
            self.add(span.column.name, span.between(self.values[span.anchor.name], values))

    def _unruled(self, rules: Sequence[RowConstraint]) -> Table:
        """Real rows under a rule that sets the column are left out of its fit."""
        ruled = np.any([rule.applies(self.real) for rule in rules], axis=0)
        return self.real.take(~ruled) if ruled.any() and not ruled.all() else self.real

    def _sampler(
        self, model: ColumnModel, real: Table, name: str, predictors: Sequence[str]
    ) -> Sampler:
        if not isinstance(model, DonorModel):
            return lambda rows: _checked(
                model.draw(real, name, self.table(predictors, rows), self.rng),
                model,
                real.columns[name],
                len(rows),
            )
        fitted = model.fit(real, name, predictors)
        return lambda rows: fitted.from_bins(
            self._bins(fitted.cuts, rows, real), len(rows), self.rng
        )

    def _protected(self, name: str, sample: Sampler) -> Sampler:
        """A rare label is first drawn again, so that the one in its place suits the row."""

        def protected(rows: Ints) -> Floats:
            drawn = sample(rows)
            if len(rare := np.flatnonzero(is_rare(self.real, name, drawn))):
                drawn[rare] = sample(rows[rare])
            return protect(self.real, name, drawn, self.rng)

        return protected if self.protects else sample

    def _spanned(
        self, span: Span, plain: Sampler, model: ColumnModel, predictors: Sequence[str]
    ) -> Sampler:
        """`plain` says who has a blank, a code or a landmark. The others get a span."""
        name = span.column.name
        having = self.real.take(~np.isnan(self.real.values(name)))
        if not len(having):
            return plain
        lengths = self._sampler(model, having, name, predictors)
        low, high = _range(self.real.amounts(span.target.name))

        def spanned(rows: Ints) -> Floats:
            drawn, anchors = plain(rows), self.values[span.anchor.name][rows]
            pending = np.flatnonzero(span.covers(anchors, drawn))
            for _ in range(_REDRAWS // 2):
                if not len(pending):
                    break
                spans = protect_spans(self.real, span, lengths(rows[pending]), self.rng)
                drawn[pending] = span.targets(anchors[pending], spans)
                pending = pending[(drawn[pending] < low) | (drawn[pending] > high)]
            return drawn

        return spanned

    def _bins(self, cuts: Mapping[str, Floats], rows: Ints, real: Table) -> Bytes:
        """A column's bins are worked out once, for all the later columns that it predicts."""
        bins = np.empty((len(cuts), len(rows)), np.uint8)
        for line, (name, own) in zip(bins, cuts.items(), strict=True):
            if real is not self.real or len(rows) < len(self.person):
                line[:] = binned(self.values[name][rows], own)
                continue
            if name not in self.bins:
                self.bins[name] = binned(self.values[name], own)
            line[:] = self.bins[name]
        return bins


def _range(amounts: Floats) -> tuple[float, float]:
    """Without the outermost person at either end."""
    ordered = np.sort(amounts[~np.isnan(amounts)])
    return (ordered[1:4].mean(), ordered[-4:-1].mean()) if len(ordered) > 4 else (-np.inf, np.inf)


def _checked(drawn: Floats, model: ColumnModel, column: Column, rows: int) -> Floats:
    """A column model may be anyone's."""
    drawn = np.array(drawn, dtype=np.float64)
    fits = (
        np.isfinite(drawn) if column.is_numeric else np.isin(drawn, np.arange(len(column.labels)))
    )
    if drawn.shape != (rows,) or not (fits | np.isnan(drawn)).all():
        raise PluginError(
            f"The column model '{model.name}' did not give a value of '{column.name}' for each row."
        )
    return at_precision(column, drawn)
