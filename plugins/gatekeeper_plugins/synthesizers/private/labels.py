"""Bin a column of labels: the schema's, or else those that many people have."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from gatekeeper.plugin import Floats, Ints, Table
from gatekeeper.plugin.text import fold
from gatekeeper_plugins.synthesizers.private.accounting import Accountant, noise_scale
from gatekeeper_plugins.synthesizers.private.bins import (
    SURE,
    Allowance,
    Binning,
    counted,
    has_rest,
)


def bin_labels(
    real: Table, name: str, accountant: Accountant, allowance: Allowance
) -> tuple[Binning, Ints]:
    """The binning, and each real row's bin."""
    column, scale = real.columns[name], noise_scale(allowance.rho)
    # The blank is the last spelling, so that BLANK is its place.
    spellings, rows = [*(column.spellings or column.labels), ""], real.labels(name)
    declared = real.schema.columns.get(name)
    if declared and declared.labels:
        named = _distinct([*map(str, declared.labels), ""])
        weight = accountant.counts(
            counted(_places(spellings, named)[rows], len(named)), allowance.rho
        )
        if weight[-1] < SURE * scale:
            named, weight = named[:-1], weight[:-1]
    else:
        named, weight = _common(spellings, rows % len(spellings), accountant, allowance)
    values = np.array([at if label else np.nan for at, label in enumerate(named)])
    labels = tuple(filter(None, named))
    own = replace(column, labels=tuple(map(fold, labels)), spellings=labels)
    bins = _pooled(weight, values, SURE * scale, 2 * allowance.bins)
    binning = Binning(own, values, values, weight.clip(0), bins, has_rest(weight, allowance, scale))
    return binning, binning.bins_of(_places(spellings, named)[rows])


def _common(
    spellings: list[str], rows: Ints, accountant: Accountant, allowance: Allowance
) -> tuple[list[str], Floats]:
    """A spelling is a secret too, so each must be common by itself. The blank comes last."""
    keys, counts = (each.tolist() for each in np.unique(rows, return_counts=True))
    found = accountant.common(dict(zip(keys, counts, strict=True)), allowance.rho, allowance.delta)
    # A key is a place in the file, so nothing may be ordered by it.
    ranked = sorted((not spellings[key], -count, spellings[key]) for key, count in found.items())
    named = _distinct([spelling for *_, spelling in ranked]) or [""]
    places = _places([spelling for *_, spelling in ranked], named)
    return named, np.bincount(places, [-count for _, count, _ in ranked], len(named)).astype(float)


def _pooled(weight: Floats, values: Floats, least: float, most: int) -> Ints:
    """The labels that the model cannot afford share a bin."""
    rank = np.argsort(np.argsort(-weight, kind="stable"))
    is_own = ((weight >= least) & (rank < most)) | np.isnan(values) | (len(weight) <= most // 2)
    return np.unique(np.where(is_own, rank, len(rank)), return_inverse=True)[1]


def _distinct(spellings: list[str]) -> list[str]:
    first: dict[str | float, str] = {}
    return [*{_key(each): first.setdefault(_key(each), each) for each in spellings}.values()]


def _places(spellings: list[str], named: list[str]) -> Ints:
    places = {_key(label): at for at, label in enumerate(named)}
    return np.array([places.get(_key(each), -1) for each in spellings], dtype=np.int64)


def _key(spelling: str) -> str | float:
    """`Male` is `male`, and `1.0` is `1`; but `01` is a code of its own."""
    with suppress(ValueError):
        if spelling.rstrip("0").endswith(".") or str(int(spelling)) == spelling:
            return float(spelling) if len(spelling) < 16 else spelling
    return fold(spelling)
