"""Synthetic rows while they are drawn, column by column."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gatekeeper.errors import PluginError
from gatekeeper.plugin import Column, ColumnModel, Floats, Ints, Table, protect, stored
from gatekeeper.plugin.synthesis import (
    Requirement,
    RowConstraint,
    Span,
    at_precision,
    breaches,
    inputs,
    is_rare,
    protect_spans,
    with_derived,
)
from gatekeeper_plugins.synthesizers.bins import Bytes, binned
from gatekeeper_plugins.synthesizers.sequential.donors import DonorModel
from gatekeeper_plugins.synthesizers.sequential.steering import Regressor

_REDRAWS = 12

Sampler = Callable[[Ints], Floats]  # from the numbers of synthetic rows to a value for each


@dataclass(frozen=True, repr=False)
class Step:
    """How one column is drawn."""

    name: str
    model: ColumnModel
    predictors: Sequence[str]
    regressors: Sequence[Regressor]  # the predictors that must first be worked out
    span: Span | None
    requirements: Sequence[Requirement]  # those that this column is the last to bear on

    @property
    def rules(self) -> list[RowConstraint]:
        """The constraints that set it, whatever it was drawn as."""
        setting = (r for r in self.requirements if isinstance(r, RowConstraint))
        return [r for r in setting if self.name in r.sets and self.name not in r.when.columns]


@dataclass(repr=False)
class Drawing:
    """`real` also holds the spans and regressors, and `values` takes them as they become known."""

    real: Table
    person: Ints
    protects: bool
    is_whole: bool  # whether the rows are to resemble all the real ones
    rng: np.random.Generator
    values: dict[str, Floats] = field(default_factory=dict)
    bins: dict[str, Bytes] = field(default_factory=dict)

    def table(self, names: Iterable[str], rows: Ints | slice = slice(None)) -> Table:
        columns = {name: self.real.columns[name] for name in names}
        cells = {name: stored(column, self._known(name)[rows]) for name, column in columns.items()}
        person = self.person[rows]
        frame = pd.DataFrame(cells, pd.RangeIndex(len(person)))
        return Table(self.real.name, columns, frame, person, self.real.schema)

    def fit(self, step: Step) -> Sampler:
        """It reads only real rows, so several steps may be fitted at once."""
        # Real rows under a rule are left out, and synthetic ones are set afterwards.
        ruled = np.any([rule.applies(self.real) for rule in step.rules], axis=0)
        free = self.real.take(~ruled) if ruled.any() and not ruled.all() else self.real
        sample = self._sampler(step, free, step.name)
        sample = self._protected(step.name, sample) if self.protects else sample
        return self._spanned(step, step.span, sample) if step.span else sample

    def draw(self, step: Step, sample: Sampler) -> None:
        """A value that breaks a requirement is drawn again, given the same earlier columns."""
        for regressor in step.regressors:
            self.values[regressor.name] = regressor.of(self.table(regressor.columns))
        rows = np.arange(len(self.person))
        self.values[step.name] = values = sample(rows)
        for rule in step.rules:
            values[rule.applies(self.table(rule.when.columns))] = rule.sets[step.name]
        read = inputs(self.real, [name for each in step.requirements for name in each.columns])
        for _ in range(_REDRAWS if read else 0):
            table = with_derived(self.real, self.table(read, rows))
            if not len(rows := rows[breaches(step.requirements, table) > 0]):
                break
            # A blank breaks nothing, so keeping those would add blanks.
            again = sample(rows)
            values[rows] = np.where(np.isnan(again), values[rows], again)
        if span := step.span:
            self.values[span.column.name] = span.between(self._known(span.anchor.name), values)

    def _known(self, name: str) -> Floats:
        if name not in self.values:
            formed = with_derived(self.real, self.table(inputs(self.real, [name])))
            self.values[name] = formed.values(name)
        return self.values[name]

    def _sampler(self, step: Step, real: Table, name: str) -> Sampler:
        model, predictors = step.model, step.predictors
        fitted = model.fit(real, name, predictors) if isinstance(model, DonorModel) else None

        def sample(rows: Ints) -> Floats:
            if fitted is None:
                drawn = model.draw(real, name, self.table(predictors, rows), self.rng)
                return _checked(drawn, model, real.columns[name], len(rows))
            is_all = real is self.real and len(rows) == len(self.person)
            bins = self._bins(fitted.cuts, None if is_all else rows)
            return fitted.from_bins(bins, len(rows), self.rng, is_all and self.is_whole)

        return sample

    def _protected(self, name: str, sample: Sampler) -> Sampler:
        """A rare label is first drawn again, so that the one in its place suits the row."""
        protect(self.real, name, np.empty(0), np.random.default_rng(0))  # does its fit now

        def protected(rows: Ints) -> Floats:
            drawn = sample(rows)
            if len(rare := np.flatnonzero(is_rare(self.real, name, drawn))):
                drawn[rare] = sample(rows[rare])
            return protect(self.real, name, drawn, self.rng)

        return protected

    def _spanned(self, step: Step, span: Span, plain: Sampler) -> Sampler:
        """`plain` says who has a blank, a code or a landmark. The rest get a span if one fits."""
        having = self.real.take(~np.isnan(self.real.values(span.column.name)))
        if not len(having):
            return plain
        lengths = self._sampler(step, having, span.column.name)

        def spanned(rows: Ints) -> Floats:
            drawn, anchors = plain(rows), self._known(span.anchor.name)[rows]
            pending = np.flatnonzero(span.covers(anchors, drawn))
            for _ in range(_REDRAWS // 2):
                if not len(pending):
                    break
                spans = protect_spans(self.real, span, lengths(rows[pending]), self.rng)
                fits = span.fits(targets := span.targets(anchors[pending], spans))
                drawn[pending[fits]], pending = targets[fits], pending[~fits]
            return drawn

        return spanned

    def _bins(self, cuts: Mapping[str, Floats], rows: Ints | None) -> Bytes:
        """Those of all the rows are worked out once, for every column that they predict."""
        bins = np.empty((len(cuts), len(self.person if rows is None else rows)), np.uint8)
        for line, (name, own) in zip(bins, cuts.items(), strict=True):
            if rows is None and name not in self.bins:
                self.bins[name] = binned(self._known(name), own)
            line[:] = self.bins[name] if rows is None else binned(self._known(name)[rows], own)
        return bins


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
