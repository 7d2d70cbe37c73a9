"""Keys into a long lookup table, such as one of doctors, most of whose rows few people point at.

Such a key would say which doctor a real person saw, and a common one in its place would give a few
doctors every patient. The lookup table is released whole, so a row of it is picked at random.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gatekeeper.data.inference.cells.labels import Labels, labels_of
from gatekeeper.data.inference.cells.text import strings
from gatekeeper.data.links import NO_ROW, KeyPart, key_part, matching_rows, target_key
from gatekeeper.data.lookups import Lookup
from gatekeeper.data.names import paired
from gatekeeper.data.table import Ints, Mask, Table, stored
from gatekeeper.synthesis.labels import extended, withheld_labels


def with_random_keys(
    real: Table, made: Table, lookups: Mapping[str, Lookup], rng: np.random.Generator
) -> Table:
    """`made`, with a random key wherever it has a withheld one. A person keeps theirs.

    The shorter lookup table comes first, so that a doctor can be picked from the row's clinic.
    """
    links = [x for x in real.schema.references if x.table in lookups and not x.columns[1:]]
    settled: dict[str, Mask] = {}
    for link in sorted(links, key=lambda link: len(lookups[link.table])):
        (name,), lookup = link.columns, lookups[link.table]
        if name not in made.categorical:
            continue
        is_withheld = np.isin(made.values(name), withheld_labels(real, name))
        if is_withheld.any():
            keys = _labels(lookup, target_key(link, lookup.schema)[0])
            picked = _picked(real, made, name, lookup, keys, list(settled), rng)
            for other in paired(settled, lookup.sheet.columns):
                is_withheld |= settled[other] & (made.labels(name) >= 0)
            spelt = np.append(np.array(strings(keys.spellings), object), "")[picked[is_withheld]]
            made = _with_texts(made, name, is_withheld, pd.Series(spelt))
        settled[name] = is_withheld
    return made


def _picked(
    real: Table,
    made: Table,
    name: str,
    lookup: Lookup,
    keys: Labels,
    earlier: list[str],
    rng: np.random.Generator,
) -> Ints:
    """For each row, a place in `keys`. It depends on no rare key of the real data."""
    if not len(keys.names):
        return np.full(len(made), NO_ROW)
    visits = pd.MultiIndex.from_arrays([made.person, made.labels(name)])
    chance = rng.random(len(made))[pd.factorize(visits)[0]]
    is_common = ~np.isin(real.values(name), withheld_labels(real, name))
    common = matching_rows([key_part(real, name)], [_part(keys)])[is_common]
    free = np.setdiff1d(np.flatnonzero(keys.rows >= 0), common)
    free = free if len(free) else np.flatnonzero(keys.rows >= 0)
    rows = free[(chance * len(free)).astype(np.int64)]
    for own, theirs in paired(earlier, lookup.sheet.columns).items():
        groups = _labels(lookup, theirs)
        first = matching_rows([key_part(made, own)], [_part(groups)])
        order, group = np.argsort(groups.rows, kind="stable"), groups.rows[first]
        start, stop = (groups.rows[order].searchsorted(group, side) for side in ("left", "right"))
        within = order[start + (chance * (stop - start)).astype(np.int64)]
        rows = np.where(first == NO_ROW, rows, within)
    return keys.rows[rows]


def _labels(lookup: Lookup, column: str) -> Labels:
    return labels_of(lookup.sheet.columns[column])


def _part(labels: Labels) -> KeyPart:
    return labels.names, labels.rows


def _with_texts(made: Table, name: str, rows: Mask, texts: "pd.Series[str]") -> Table:
    which, distinct = pd.factorize(texts.where(texts != ""))
    column, places = extended(made.columns[name], distinct.tolist())
    values = made.values(name)
    values[rows] = np.append(places, np.nan)[which]
    return made.with_column(column, stored(column, values))
