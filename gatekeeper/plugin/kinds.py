"""The three kinds of plugin. Each is a frozen model whose fields are its settings."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.table import Floats, Table
from gatekeeper.exhibits import Exhibit
from gatekeeper.model.measurement import Flagged, Measure, Measurement, Unavailable
from gatekeeper.model.study import Study, TableStudy

Finding = Measurement | Unavailable | Exhibit | Flagged


class Plugin(BaseModel):
    """The first paragraph of the docstring is shown to users, as the method."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    name: ClassVar[str]

    @classmethod
    def summary(cls) -> str:
        return " ".join((cls.__doc__ or "").split("\n\n")[0].split())


class Metric(Plugin):
    """Subclass `TableMetric` or `DatasetMetric`.

    `measure` gives a `Measurement` or an `Unavailable` for each declared measure, and any exhibits.
    It is pure: it never draws, judges or writes, and takes its randomness from `study.rng`.
    """

    measures: ClassVar[tuple[Measure, ...]]


class TableMetric(Metric):
    """Runs once for each table, with the person as the unit of every test and fold."""

    @abstractmethod
    def measure(self, study: TableStudy) -> Iterable[Finding]: ...


class DatasetMetric(Metric):
    """Runs once for all the tables together."""

    @abstractmethod
    def measure(self, study: Study) -> Iterable[Finding]: ...


class Synthesizer(Plugin):
    """Makes a release of `people` people. One generator state gives one release.

    It may leave out identifiers, free text and derived columns: the engine fills those in.
    """

    linked: ClassVar[bool] = False  # whether it takes more than one row for a person

    @abstractmethod
    def synthesize(self, real: Dataset, people: int, rng: np.random.Generator) -> Dataset: ...


class ColumnModel(Plugin):
    """One step of sequential synthesis."""

    @abstractmethod
    def draw(self, real: Table, column: str, made: Table, rng: np.random.Generator) -> Floats:
        """Values of `column` for the rows of `made`, in the form that `Table.values` gives.

        The predictors are the columns of `made`. `real` holds them, and `column` too.
        """
