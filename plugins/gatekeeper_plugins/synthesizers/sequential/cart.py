"""Sequential synthesis: each column is drawn given those before it.

After Reiter (2005), and Nowok, Raab and Dibben's synthpop (2016).
"""

from dataclasses import replace
from itertools import chain
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from gatekeeper.data.completion import at_precision, with_derived
from gatekeeper.errors import InputError, PluginError, near_miss
from gatekeeper.plugin import ColumnModel, Dataset, Floats, Ints, Synthesizer, Table
from gatekeeper.plugin.registry import installed
from gatekeeper.synthesis.protection import protect
from gatekeeper.system.progress import step
from gatekeeper_plugins.synthesizers.rules import (
    RowConstraint,
    imposed,
    lawful,
    rules_of,
    rules_setting,
)
from gatekeeper_plugins.synthesizers.sequential.donors import Resample
from gatekeeper_plugins.synthesizers.sequential.order import visit_order
from gatekeeper_plugins.synthesizers.sequential.tree import Tree


class Cart(Synthesizer):
    """Draws each column from a tree grown on the columns before it. A leaf holds at least 20
    people, and no value that only one or two people have is handed out."""

    name = "cart"
    conceals: ClassVar[bool] = True

    leaf: int = Field(default=20, ge=1)
    order: tuple[str, ...] = ()  # the columns to draw first
    predictors: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    # A column model's name, or a table of its `name` and its settings.
    methods: dict[str, str | dict[str, Any]] = Field(default_factory=dict)

    def synthesize(self, real: Dataset, people: int, rng: np.random.Generator) -> Dataset:
        blank = real.root.with_values({}, np.arange(people))
        made = self.extend(real.root, replace(blank, frame=pd.DataFrame(index=range(people))), rng)
        return Dataset({real.root.name: made}, real.schema)

    def extend(self, real: Table, given: Table, rng: np.random.Generator) -> Table:
        """`given`, with every column of `real` that it lacks, but for identifiers and free text."""
        self._require_columns(real)
        rules = rules_of(real)
        order = visit_order(real, self.order, self.predictors, rules)
        models = {name: self._model(name) for name in order if name not in given.columns}

        def draw(rows: Ints) -> Table:
            made = given.take(rows)
            made = with_derived(real, replace(made, frame=made.frame.reset_index(drop=True)))
            with step("Drawing columns", len(models)) as advance:
                for name, model in models.items():
                    drawn = self._draw(model, real, name, made, rules, rng)
                    made = with_derived(real, _joined(made, real.with_values({name: drawn})))
                    advance()
            return made

        return lawful(rules, draw, len(given))

    def default_model(self) -> ColumnModel:
        return Tree(leaf=self.leaf)

    def _model(self, column: str) -> ColumnModel:
        if column not in self.methods:
            return self.default_model()
        method = self.methods[column]
        settings = {"name": method} if isinstance(method, str) else dict(method)
        name = str(settings.pop("name", Tree.name))
        inherited = {"leaf": self.leaf} if name == Tree.name else {}
        return installed().column_models.build(name, inherited | settings)

    def _draw(
        self,
        model: ColumnModel,
        real: Table,
        column: str,
        made: Table,
        rules: list[RowConstraint],
        rng: np.random.Generator,
    ) -> Floats:
        """Real rows under a rule are left out of the fit, and synthetic ones are set afterwards."""
        ruled = np.any([rule.applies(real) for rule in rules_setting(rules, column, made)], axis=0)
        free = real.take(~ruled) if ruled.any() and not ruled.all() else real
        drawn = model.draw(free, column, self._predictors(column, made), rng)
        drawn = _checked(drawn, model, real, column, len(made))
        drawn = protect(real, column, drawn, rng) if self.conceals else drawn
        return imposed(rules, column, drawn, made)

    def _predictors(self, column: str, made: Table) -> Table:
        if column not in self.predictors:
            return made
        for name in self.predictors[column]:
            if name not in made.columns:
                raise InputError(
                    f"Settings of '{self.name}': '{name}' cannot predict '{column}', since it "
                    "depends on it in turn. Remove it from `predictors`."
                )
        return made.select(self.predictors[column])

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
    conceals = False

    leaf: int = Field(default=5, ge=1)

    def default_model(self) -> ColumnModel:
        return Tree(leaf=self.leaf, prune=False, trend=False)


class IndependentMarginals(Cart):
    """Draws each column on its own. A baseline: it keeps no relation between columns but those
    that the schema declares."""

    name = "marginals"

    def default_model(self) -> ColumnModel:
        return Resample()


def _checked(drawn: Floats, model: ColumnModel, real: Table, column: str, rows: int) -> Floats:
    """A column model may be anyone's."""
    drawn, kind = np.asarray(drawn, dtype=np.float64), real.columns[column]
    fits = np.isfinite(drawn) if kind.is_numeric else np.isin(drawn, np.arange(len(kind.labels)))
    if drawn.shape != (rows,) or not (fits | np.isnan(drawn)).all():
        raise PluginError(
            f"The column model '{model.name}' did not give a value of '{column}' for each row."
        )
    return at_precision(kind, drawn)


def _joined(made: Table, more: Table) -> Table:
    frame = pd.concat([made.frame, more.frame], axis=1)
    return replace(made, columns={**made.columns, **more.columns}, frame=frame)
