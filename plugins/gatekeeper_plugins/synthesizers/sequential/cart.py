"""Sequential synthesis: each column is drawn given those before it.

After Reiter (2005), and Nowok, Raab and Dibben's synthpop (2016).
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from gatekeeper.errors import InputError, near_miss
from gatekeeper.plugin import (
    Column,
    ColumnModel,
    ColumnType,
    Dataset,
    Protection,
    Synthesizer,
    Table,
    step,
)
from gatekeeper.plugin.registry import installed
from gatekeeper.plugin.schema import DeclaredModel, declared_models, parse
from gatekeeper.plugin.synthesis import (
    Span,
    constraints_of,
    enforce,
    inputs,
    requirements_of,
    spans_in,
)
from gatekeeper.workers import in_threads
from gatekeeper_plugins.synthesizers.sequential.donors import Resample
from gatekeeper_plugins.synthesizers.sequential.drawing import Drawing, Step
from gatekeeper_plugins.synthesizers.sequential.order import visit_order
from gatekeeper_plugins.synthesizers.sequential.steering import Steering
from gatekeeper_plugins.synthesizers.sequential.tree import Tree

_BATCH = 8  # columns
_THREADED_ROWS = 4000  # with fewer, most of a fit holds the GIL


class Cart(Synthesizer):
    """Draws each column from a tree grown on the columns before it, with a regression that keeps
    their main effects. A leaf holds at least 20 people, and every value depends on many."""

    name = "cart"
    protection = Protection.OWN

    leaf: int = Field(default=20, ge=1)
    order: tuple[str, ...] = ()  # the columns to draw first
    predictors: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    # A column model's name, or a table of its `name` and its settings.
    methods: dict[str, str | dict[str, Any]] = Field(default_factory=dict)

    def synthesize(self, real: Dataset, people: int, rng: np.random.Generator) -> Dataset:
        blank = real.root.with_values({}, np.arange(people))
        blank = replace(blank, frame=pd.DataFrame(index=range(people)))
        made = self.extend(real.root, blank, rng, declared_models(real))
        return Dataset({real.root.name: made}, real.schema)

    def extend(
        self,
        real: Table,
        given: Table,
        rng: np.random.Generator,
        analyses: Sequence[DeclaredModel] = (),
    ) -> Table:
        """`given`, with every column of `real` that it lacks, but for identifiers and free text."""
        self._require_columns(real)
        steering, protects = Steering.of(real, analyses), self.protection is Protection.OWN
        first = (*self.order, *steering.first)
        order = visit_order(real, first, self.predictors, constraints_of(real))
        order = [name for name in order if name not in given.columns]
        spans = spans_in(real, order, given.features) if protects else {}
        steps = [*self._steps(real, given, order, spans, steering)]
        source = _with_predictors(real, spans, steering)
        drawing = Drawing(source, given.person, protects, not given.features, rng)
        drawing.values |= {name: given.values(name) for name in given.features}
        with step("Drawing columns", len(steps)) as advance:
            # A few at a time, since a fitted model is several times the size of its column.
            for start in range(0, len(steps), _BATCH):
                batch = steps[start : start + _BATCH]
                fits = (map if len(real) < _THREADED_ROWS else in_threads)(drawing.fit, batch)
                for each, sample in zip(batch, fits, strict=True):
                    drawing.draw(each, sample)
                    advance()
        new = drawing.table(order)
        frame = pd.concat([given.frame.reset_index(drop=True), new.frame], axis=1)
        made = replace(given, columns={**given.columns, **new.columns}, frame=frame)
        return enforce(real, made, rng, given.columns)

    def default_model(self) -> ColumnModel:
        return Tree(leaf=self.leaf)

    def _steps(
        self,
        real: Table,
        given: Table,
        order: Sequence[str],
        spans: Mapping[str, Span],
        steering: Steering,
    ) -> Iterator[Step]:
        known = [name for name in given.features if name in real.features]
        reads = [(each, set(inputs(real, each.columns))) for each in requirements_of(real)]
        derived = [name for name in real.features if name in real.schema.derived]
        for name in order:
            known += [n for n in derived if n not in known and _follows_from(real, n, known)]
            model, predictors = self._model(name), self._predictors(name, known)
            regressors = [
                r for r in steering.regressors.get(name, ()) if {*r.columns} <= {*predictors}
            ]
            if isinstance(model, Tree) and name in steering.kept:
                model = model.model_copy(update={"keep": (*model.keep, *steering.kept[name])})
            known += [name, spans[name].column.name] if name in spans else [name]
            due = [each for each, names in reads if name in names and names <= {*known}]
            predictors += [regressor.name for regressor in regressors]
            yield Step(name, model, predictors, regressors, spans.get(name), due)

    def _model(self, column: str) -> ColumnModel:
        if column not in self.methods:
            return self.default_model()
        method = self.methods[column]
        settings = {"name": method} if isinstance(method, str) else dict(method)
        name = str(settings.pop("name", Tree.name))
        inherited = {"leaf": self.leaf} if name == Tree.name else {}
        return installed().column_models.build(name, inherited | settings)

    def _predictors(self, column: str, known: Sequence[str]) -> list[str]:
        if column not in self.predictors:
            return [*known]
        for name in self.predictors[column]:
            if name not in known:
                raise InputError(
                    f"Settings of '{self.name}': '{name}' cannot predict '{column}', since it "
                    "depends on it in turn. Remove it from `predictors`."
                )
        return [*dict.fromkeys(self.predictors[column])]

    def _require_columns(self, real: Table) -> None:
        drawn = [name for name in real.features if name not in real.schema.derived]
        used = [(name, real.features) for name in chain(self.order, *self.predictors.values())]
        for name, known in (*used, *((name, drawn) for name in (*self.predictors, *self.methods))):
            if name in real.columns and name not in known:
                problem = "is an identifier, free text or derived, so it is not drawn. Remove it."
                raise InputError(f"Settings of '{self.name}': '{name}' {problem}")
            if name not in known:
                problem = f"there is no column '{name}'. {near_miss(name, known)}"
                raise InputError(f"Settings of '{self.name}': {problem}")


class CartClassic(Cart):
    """The classic settings of R's synthpop: leaves of five, no pruning, and real values handed out
    as they are. It leaks, and is here to show how much."""

    name = "cart-classic"
    protection = Protection.NONE

    leaf: int = Field(default=5, ge=1)

    def default_model(self) -> ColumnModel:
        return Tree(leaf=self.leaf, prune=False, trend=False, effects=False)


class IndependentMarginals(Cart):
    """Draws each column on its own. A baseline: it keeps no relation between columns but
    constraints and the spans between times."""

    name = "marginals"

    def default_model(self) -> ColumnModel:
        return Resample()


def _follows_from(real: Table, derived: str, known: Sequence[str]) -> bool:
    return set(parse(real.schema.derived[derived]).columns) <= set(known)


def _with_predictors(real: Table, spans: Mapping[str, Span], steering: Steering) -> Table:
    """With the spans and the regressors. No file's column has a name like theirs."""
    regressors = {each.name: each for own in steering.regressors.values() for each in own}
    cells = {name: regressor.of(real) for name, regressor in regressors.items()}
    columns = {name: Column(name, ColumnType.NUMBER) for name in cells}
    for span in spans.values():
        columns[span.column.name], cells[span.column.name] = span.column, span.of(real)
    if not columns:
        return real
    frame = pd.concat([real.frame, pd.DataFrame(cells, real.frame.index)], axis=1)
    return replace(real, columns={**real.columns, **columns}, frame=frame)
