"""The analyses that a schema declares, matched with the columns of the real data."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.expressions import parse
from gatekeeper.data.formulas import Term, Variable, parse_formula, parse_variable
from gatekeeper.data.names import paired
from gatekeeper.data.schema import Analysis, toml_key
from gatekeeper.data.shared import shared
from gatekeeper.data.table import Table, stored
from gatekeeper.errors import InputError, near_miss


@dataclass(frozen=True)
class DeclaredModel:
    """Its variables spell each column as `with_ancestors` does."""

    name: str
    kind: str  # linear, logistic, poisson, cox or kaplan-meier
    table: str
    outcome: Variable  # in a survival model, the event
    time: Variable | None
    terms: tuple[Term, ...]

    @property
    def outcomes(self) -> list[str]:
        """The columns that the model explains."""
        return [*self.outcome.columns, *(self.time.columns if self.time else ())]

    @property
    def variables(self) -> list[Variable]:
        return list(dict.fromkeys(variable for term in self.terms for variable in term))

    @property
    def predictors(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.variables for name in each.columns))


@shared
def declared_models(real: Dataset) -> list[DeclaredModel]:
    """A mistake in one is bad input."""
    models = []
    for name, analysis in real.schema.analyses.items():
        try:
            models.append(_matched(name, analysis, real))
        except InputError as cause:
            raise InputError(f"The schema, [analyses.{toml_key(name)}]: {cause}") from None
    return models


@shared
def with_ancestors(dataset: Dataset, name: str) -> Table:
    """A table with the columns of its parent, and of that one's, each named `parent.column`."""
    table = dataset.tables[name]
    if table.schema.parent is None or table.schema.parent.table not in dataset.tables:
        return table
    parent = with_ancestors(dataset, table.schema.parent.table)
    rows, own = dataset.parent_rows(name), dataset.tables[parent.name].columns
    for each in parent.features:
        values = np.append(parent.values(each), np.nan)[rows]  # an orphan takes the NaN
        column = parent.columns[each]
        if column.is_categorical:
            values[values >= len(column.labels)] = np.nan
        column = replace(column, name=f"{parent.name}.{each}" if each in own else each)
        table = table.with_column(column, stored(column, values))
    return table


def _matched(name: str, analysis: Analysis, real: Dataset) -> DeclaredModel:
    formula = parse_formula(analysis.formula)
    outcome, time = _response(analysis, formula.outcome)
    if not formula.terms and analysis.model != "kaplan-meier":
        raise InputError("the formula has no term. Write it like `outcome ~ age + sex`.")
    own = _among(analysis.table, real.tables, "table") if analysis.table else real.root.name
    table = with_ancestors(real, own)

    def respelt(variable: Variable) -> Variable:
        names = {each: _column(each, table) for each in variable.columns}
        text = parse(variable.text).renamed(names)
        parse(text).operand(table.take(np.arange(1)))
        return replace(variable, text=text)

    terms = tuple(tuple(map(respelt, term)) for term in formula.terms)
    return DeclaredModel(name, analysis.model, own, respelt(outcome), time and respelt(time), terms)


def _response(analysis: Analysis, outcome: Variable | None) -> tuple[Variable, Variable | None]:
    if analysis.model in ("cox", "kaplan-meier"):
        if outcome or not (analysis.time and analysis.event):
            raise InputError(
                "a survival model needs `time` and `event`, and a formula with nothing before `~`."
            )
        return parse_variable(analysis.event.strip()), parse_variable(analysis.time.strip())
    if outcome is None or analysis.time or analysis.event:
        raise InputError(
            f"a {analysis.model} model takes a formula like `outcome ~ age + sex`, and no `time` "
            "or `event`."
        )
    return outcome, None


def _column(name: str, table: Table) -> str:
    """A parent's column may go by its own name, where nothing nearer has that name."""
    bare = {each.partition(".")[2]: each for each in [*table.columns][::-1] if "." in each}
    known = bare | {each: each for each in table.columns}
    known |= {f"{table.name}.{each}": each for each in table.columns if name.startswith(table.name)}
    found = known[_among(name, known, "column")]
    if found not in table.features:
        raise InputError(f"'{found}' is an identifier or free text. Declare its type to model it.")
    return found


def _among(name: str, known: Collection[str], what: str) -> str:
    if name not in known and not paired([name], known):
        raise InputError(f"the real data has no {what} '{name}'. {near_miss(name, known)}")
    return name if name in known else paired([name], known)[name]
