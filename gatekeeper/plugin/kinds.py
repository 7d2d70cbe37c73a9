"""The three kinds of plugin. Each is a frozen model whose fields are its settings."""

from abc import abstractmethod
from collections.abc import Iterable
from enum import Enum, auto
from typing import ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.table import Floats, Table
from gatekeeper.exhibits import Exhibit
from gatekeeper.model.guarantee import Guarantee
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
    # The dossier's fidelity and utility figures come from a second run, on protected tables.
    # One that trains models may skip that run: its figures then only get noise.
    costly: ClassVar[bool] = False


class TableMetric(Metric):
    """Runs once for each table, with the person as the unit of every test and fold."""

    @abstractmethod
    def measure(self, study: TableStudy) -> Iterable[Finding]: ...


class DatasetMetric(Metric):
    """Runs once for all the tables together."""

    @abstractmethod
    def measure(self, study: Study) -> Iterable[Finding]: ...

    def prepare(self, study: Study, table: str) -> None:
        """Called before the `shared` work on a large table is freed, to keep what `measure` will
        need of it. This may only save time and memory: it is not always called."""


class Protection(Enum):
    """Who keeps rare values out of a synthesizer's release."""

    ENGINE = auto()
    OWN = auto()  # it calls `protect` on each column as it goes, so that later ones can follow
    NONE = auto()  # it is meant to leak, as a reference for audits


class Synthesizer(Plugin):
    """Makes a release of `people` people. One generator state gives one release.

    It may leave out identifiers, free text and derived columns: the engine fills those in. It
    also protects rare values, and mends any row that breaks a constraint.
    """

    protection: ClassVar[Protection] = Protection.ENGINE
    linked: ClassVar[bool] = False  # whether it takes more than one row for a person

    @abstractmethod
    def synthesize(self, real: Dataset, people: int, rng: np.random.Generator) -> Dataset: ...


class PrivateSynthesizer(Synthesizer):
    """Makes a release with a guarantee of differential privacy, which the ledger records.

    It gets one table with a row for each person, in which labels are as the file spells them, and
    no later step reads the real rows. So it must itself keep private all that it learns: which
    labels and bounds there are and, where `people` is None, how many rows. `rng` follows from a
    seed that others may know, so no noise may come from it.
    """

    epsilon: float = Field(ge=0.001, le=100, allow_inf_nan=False)
    delta: float = Field(1e-9, ge=1e-15, le=1e-3)

    @abstractmethod
    def guarantee(self, real: Table) -> Guarantee:
        """It may depend on the names and types of the columns and on the schema, but on no row."""

    @abstractmethod
    def synthesize(
        self, real: Dataset, people: int | None, rng: np.random.Generator
    ) -> Dataset: ...

    def stating(self, mechanism: str, domain: str) -> Guarantee:
        public = ("the names, types and units of the columns", "the schema")
        return Guarantee(
            epsilon=self.epsilon,
            delta=self.delta,
            mechanism=mechanism,
            domain=domain,
            public=public,
        )


class ColumnModel(Plugin):
    """One step of sequential synthesis."""

    @abstractmethod
    def draw(self, real: Table, column: str, made: Table, rng: np.random.Generator) -> Floats:
        """Values of `column` for the rows of `made`, in the form that `Table.values` gives.

        The predictors are the columns of `made`. `real` holds them, and `column` too.
        """
