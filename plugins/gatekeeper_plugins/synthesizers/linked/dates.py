"""The column model `hmm`."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from gatekeeper.errors import InputError
from gatekeeper.plugin import Column, ColumnModel, Floats, Ints, Table, protect
from gatekeeper_plugins.longitudinal.histories import opens
from gatekeeper_plugins.synthesizers.linked.markov import Mixture, Sequences
from gatekeeper_plugins.synthesizers.linked.partial_table import PartialTable, auxiliary, table_of
from gatekeeper_plugins.synthesizers.sequential.tree import Tree

_STEPS = 30  # in the median gap, at most
_LONGEST = 20_000  # steps
_TRIES = 16


class HiddenMarkov(ColumnModel):
    """Draws each person's times as a sequence, from a fitted hidden Markov model of episodes and
    pauses. Trees on the predictors give the first time and the pace.

    A person's rows get their times in the order in which they come, and none is blank.
    """

    name = "hmm"

    groups: int = Field(default=2, ge=1, le=8)
    leaf: int = Field(default=20, ge=1)

    def draw(self, real: Table, column: str, made: Table, rng: np.random.Generator) -> Floats:
        if not real.columns[column].is_numeric:
            raise InputError(f"'hmm' draws dates or numbers, and '{column}' holds labels.")
        events, order = _events(real, column), np.argsort(made.person, kind="stable")
        if not len(events) or not len(made):
            return np.full(len(made), np.nan)
        time, first = events.amounts(column), opens(events.person)
        made_first = opens(made.person[order])
        people = self._people(events, made.take(order))
        start = people.draw(real.columns[column], time[first], rng)
        gaps = np.zeros(len(made))
        if not first.all() and not made_first.all():
            gap = replace(real.columns[column], name="\0gap", codes=())
            gaps[~made_first] = self._gaps(people, gap, np.diff(time)[~first[1:]], rng)
        who, elapsed = np.cumsum(made_first) - 1, np.cumsum(gaps)
        times = start[who] + (elapsed - elapsed[made_first][who])
        decimals = real.columns[column].decimals
        return np.asarray(times if decimals is None else times.round(decimals))[np.argsort(order)]

    def _people(self, real: Table, made: Table) -> PartialTable:
        """Each person's first row, and how many gaps follow it."""
        (_, real_rows, real_count), (_, rows, count) = (
            np.unique(table.person, return_index=True, return_counts=True) for table in (real, made)
        )
        people = PartialTable(Tree(leaf=self.leaf), real.person[real_rows], made.person[rows])
        for name in made.features:
            people.add(real.columns[name], real.values(name)[real_rows], made.values(name)[rows])
        people.add(_GAPS, real_count - 1, count - 1)
        return people

    def _gaps(
        self, people: PartialTable, gap: Column, real: Floats, rng: np.random.Generator
    ) -> Floats:
        """Of several simulated sequences, each person takes the nearest to their pace."""
        real_counts, counts = (s[_GAPS.name].astype(np.int64) for s in (people.real, people.made))
        people = people.take(np.flatnonzero(real_counts), np.flatnonzero(counts))
        real_bounds, bounds = (np.append(0, np.cumsum(c[c > 0])) for c in (real_counts, counts))
        wanted = people.draw(replace(gap, decimals=None), _pace(real, real_bounds), rng)
        simulator = _Simulator(real, real_bounds, self.groups, rng)
        best, least = simulator.gaps(bounds), np.full(len(wanted), np.inf)
        for _ in range(_TRIES):
            tried = simulator.gaps(bounds)
            miss = np.abs(np.log(_pace(tried, bounds) / wanted))
            best = np.where(np.repeat(miss < least, np.diff(bounds)), tried, best)
            least = np.fmin(least, miss)
        owner = np.repeat(people.real_person, np.diff(real_bounds))
        safe = protect(table_of({gap.name: gap}, {gap.name: real}, owner), gap.name, best, rng)
        return np.nan_to_num(safe, nan=np.median(real))


_GAPS = auxiliary("gaps")


class _Simulator:
    """The chain gives each gap's rank, and the real gaps the length of that rank.

    A chain's own gaps are geometric, which visits on a schedule are not.
    """

    def __init__(self, real: Floats, bounds: Ints, groups: int, rng: np.random.Generator) -> None:
        step = max(real.min(), np.median(real) / _STEPS)
        steps = np.rint(real / step).clip(1, _LONGEST).astype(np.int64)
        self.model = Mixture.fit(Sequences(steps, bounds), groups)
        self.lengths, self.longest, self.rng = np.sort(real), int(steps.max()), rng
        simulated = self.model.simulate(bounds, self.longest, rng)
        self.up_to = np.bincount(simulated, minlength=self.longest + 1).cumsum()

    def gaps(self, bounds: Ints) -> Floats:
        steps = self.model.simulate(bounds, self.longest, self.rng)
        rank = self.rng.uniform(self.up_to[steps - 1], self.up_to[steps]).astype(np.int64)
        return np.asarray(self.lengths[rank.clip(max=len(self.lengths) - 1)])


def _events(real: Table, column: str) -> Table:
    """One row for each of a person's times, in order."""
    time = real.amounts(column)
    order = np.lexsort([time, real.person])
    return real.take(order[opens(real.person[order], time[order]) & ~np.isnan(time[order])])


def _pace(gaps: Floats, bounds: Ints) -> Floats:
    return np.asarray(np.add.reduceat(gaps, bounds[:-1]) / np.diff(bounds))
