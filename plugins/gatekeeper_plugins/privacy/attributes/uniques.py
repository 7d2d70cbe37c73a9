"""What an attacker learns by looking up a person's quasi-identifiers (Raab et al. 2024)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gatekeeper.plugin import (
    Estimate,
    Finding,
    Group,
    Ints,
    Lack,
    Mask,
    Measure,
    Measurement,
    Role,
    Table,
    TableMetric,
    TableStudy,
    Unavailable,
    Unit,
    UnmeasurableError,
    stack,
)
from gatekeeper.stats import wilson
from gatekeeper_plugins.privacy.attributes.lookup import Names, with_role, without

_COARSEN = "Coarsen the quasi-identifiers, or make the synthesizer fit them less closely."

REPLICATED = Measure(
    "identity.replicated_uniques",
    "Unique people with a unique match",
    "The share of real people whose quasi-identifiers fit no other real person, and exactly one "
    "synthetic person.",
    Group.PRIVACY,
    "lower",
    unit=Unit.SHARE,
    breach="Someone who knows a person’s quasi-identifiers can often find one row that matches.",
    advice=_COARSEN,
    term="replicated uniques",
)
DISCO = Measure(
    "attribute.disco",
    "Values disclosed by a look-up",
    "The share of real people for whom all synthetic rows with their quasi-identifiers agree on "
    "a column’s value, and are right.",
    Group.PRIVACY,
    "lower",
    unit=Unit.SHARE,
    breach="Looking up a person’s quasi-identifiers in the release often reveals a true value.",
    advice=_COARSEN,
    term="DiSCO",
)


class Uniques(TableMetric):
    """Looks up every real person’s quasi-identifiers in the release: replicated uniques, and
    values that are disclosive in the release and correct in the source (Raab et al. 2024)."""

    name = "uniques"
    measures = (REPLICATED, DISCO)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        keys = with_role(study.real, Role.QUASI_IDENTIFIER)
        if not (keys and len(study.real)):
            raise UnmeasurableError(
                Lack.SUBJECT, "The schema marks no column as a quasi-identifier."
            )
        tables = [t for t in (study.real, study.release, study.holdout) if t is not None]
        rows = _Rows([table.select(table.features) for table in tables], keys)
        yield Measurement(REPLICATED, rows.share(rows.is_replicated_unique()))
        if secrets := with_role(study.real, Role.SENSITIVE) or without(study.real, keys):
            yield Measurement.of_parts(
                DISCO, {s: rows.share(rows.is_disclosed(s)) for s in secrets}
            )
        else:
            yield Unavailable(DISCO, Lack.SUBJECT, "Every column is a quasi-identifier.")


class _Rows:
    """The source's, the release's and the holdout's rows together, each with its key's number."""

    def __init__(self, tables: list[Table], keys: Names) -> None:
        self.table = stack(tables)
        side = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
        self.real, self.release, self.holdout = side == 0, side == 1, side == 2
        groups = self.table.frame.groupby(list(keys), dropna=False, observed=True, sort=False)
        self.key: Ints = np.asarray(groups.ngroup(), np.int64)

    def is_replicated_unique(self) -> Mask:
        """Someone of the holdout counts as unique if no one in the source has their key."""
        others = self._distinct(self.table.person, self.real) - self.real
        return np.asarray((others == 0) & (self._distinct(self.table.person, self.release) == 1))

    def is_disclosed(self, secret: str) -> Mask:
        value = pd.factorize(self.table.values(secret))[0]
        told = np.zeros(len(value), np.int64)
        told[self.key[self.release]] = value[self.release]
        return np.asarray((self._distinct(value, self.release) == 1) & (told[self.key] == value))

    def share(self, hit: Mask) -> Estimate:
        people, out_of = self._people(hit & self.real), self._people(self.real)
        controls = self._people(self.holdout)
        reference = self._people(hit & self.holdout) / controls if controls else None
        low, high = wilson(people, out_of)
        return Estimate(people / out_of, low, high, reference, people=people, out_of=out_of)

    def _distinct(self, values: Ints, among: Mask) -> Ints:
        """For each row, how many different values the rows `among` with its key have."""
        pairs = pd.DataFrame({"key": self.key[among], "value": values[among]}).drop_duplicates()
        return np.bincount(pairs["key"], minlength=len(self.key))[self.key]

    def _people(self, rows: Mask) -> int:
        return len(pd.unique(self.table.person[rows]))
