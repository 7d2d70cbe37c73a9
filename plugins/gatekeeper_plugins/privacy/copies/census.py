"""The real people of the source and the holdout, each counted once."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import pdtr

from gatekeeper.plugin import Floats, Ints, Mask, Table, stack
from gatekeeper_plugins.privacy.constants import TOLERANCE, TRACE_OF_TWINS
from gatekeeper_plugins.privacy.copies.cells import fingerprints
from gatekeeper_plugins.privacy.copies.rarity import Links, dependences, surprisals
from gatekeeper_plugins.privacy.copies.repeats import Repeats


@dataclass(frozen=True, eq=False, repr=False)
class Census:
    """Arrays have an entry for each row of `table`, which holds a record entered twice only once.

    Rows are shuffled, so that ties in a search favour neither the source nor the holdout.
    """

    table: Table  # people are numbered from 0
    position: Ints  # in the source's rows followed by the holdout's
    is_member: Mask  # of the source
    fingerprint: Ints
    is_own: Mask  # no one else has this row
    links: Links
    surprisal: NDArray[np.float32]  # of each cell
    rarity: Floats  # minus the log of how many such rows a table of this size should hold
    repeats: Repeats
    crowding: float  # how many other rows equal the average row
    twins_within: int  # the source's rows that were dropped as entered twice
    twins_across: Ints  # the positions of the holdout's rows dropped as entered in the source too

    def twins_explain(self, repeated: int, rows: int, different: int) -> bool:
        """Whether records entered twice may explain the real rows that a release repeats.

        Unseen rows of the same register do repeat some of the source's. But then they repeat as
        many as the source does, they repeat each other as often, and so does the holdout. Where
        no holdout bears that out, it is granted only for a trace of twins.
        """
        members, across = int(self.is_member.sum()), len(self.twins_across)
        rate = 2 * self.twins_within / (members + self.twins_within)
        if not rate or (rate > TRACE_OF_TWINS and not across):
            return False
        held = len(self.table) - members + across
        expected = rate * np.array([different, min(different**2 / members / 2, different), held])
        return bool(pdtr([repeated, rows - different, across], expected / TOLERANCE).min() > 0.01)


def holds_events(table: Table) -> bool:
    """Whether people usually have several rows, so that one row is far from a whole person."""
    return len(table) > 1.5 * table.people


def census(real: Table, holdout: Table | None) -> Census:
    both = stack([t.select(real.features) for t in (real, holdout) if t is not None])
    prints = fingerprints(both, both)
    cell = pd.factorize(prints)[0]
    first = np.unique(cell, return_index=True)[1]
    is_new_to_person = ~pd.DataFrame({"cell": cell, "person": both.person}).duplicated().to_numpy()
    people, rows = np.bincount(cell[is_new_to_person]), np.bincount(cell)
    links = dependences(both)
    nats = surprisals(both, links, rows[cell])
    rarity = nats.sum(axis=1, dtype=float) - np.log(len(both))
    repeats = Repeats.of(rarity[first], people, twins=not holds_events(both))
    twice = repeats.is_entered_twice(rarity[first], people)
    is_twin = twice[cell] & (both.person != both.person[first[cell]])
    is_member = np.arange(len(both)) < len(real)
    kept = np.random.default_rng(0).permutation(np.flatnonzero(~is_twin))
    table = replace(both.take(kept), person=np.unique(both.person[kept], return_inverse=True)[1])
    return Census(
        table=table,
        position=kept,
        is_member=is_member[kept],
        fingerprint=prints[kept],
        is_own=((twice | (people == 1))[cell] & is_new_to_person)[kept],
        links=links,
        surprisal=nats[kept],
        rarity=rarity[kept],
        repeats=repeats,
        crowding=float(np.bincount(cell[kept])[cell[kept]].mean() - 1),
        twins_within=int((is_twin & is_member).sum()),
        twins_across=np.flatnonzero(is_twin & ~is_member & is_member[first[cell]]),
    )
