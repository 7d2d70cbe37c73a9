"""Bin a column of numbers or dates, by cutting finer wherever noisy counts show many people."""

from dataclasses import replace
from datetime import date

import numpy as np
from scipy.optimize import isotonic_regression

from gatekeeper.errors import InputError
from gatekeeper.plugin import Floats, Ints, Table
from gatekeeper.plugin.schema import ColumnSchema
from gatekeeper_plugins.synthesizers.private.accounting import Accountant, noise_scale
from gatekeeper_plugins.synthesizers.private.bins import SURE, Allowance, Binning, counted

LEVELS = 3  # of cutting
MOST_PARTS = 24  # into which one piece is cut at a time
DECIMALS = range(-4, 13)
PRECISION_SHARE = 0.5  # of one look
OCTAVES = 4  # in each order of magnitude whose people are counted together
_OFFSET = 300  # more than the orders of magnitude that a float has below 1


def looks_needed(declared: ColumnSchema) -> float:
    """What a column costs at most, in looks."""
    return 1 if declared.labels else PRECISION_SHARE + LEVELS + (0 if declared.bounds else 2)


def bin_amounts(
    real: Table, name: str, accountant: Accountant, allowance: Allowance
) -> tuple[Binning, Ints]:
    """The binning, and each real row's bin."""
    declared, values = real.schema.columns.get(name, ColumnSchema()), real.values(name)
    codes = np.unique([*declared.codes, *(_number(x, name) for x in declared.labels or ())])
    is_code, scale = np.isin(values, codes), noise_scale(allowance.rho)
    amounts, edges, decimals = np.where(is_code, np.nan, values), np.empty(0), DECIMALS[-1]
    if not declared.labels:
        decimals = _decimals(amounts, accountant, allowance)
        edges = _first_edges(amounts, declared, name, accountant, allowance)
        while (
            declared.bounds and decimals < DECIMALS[-1] and edges[-1] - edges[0] < 10.0**-decimals
        ):
            decimals += 1  # so that a value within the bounds can be written
        edges = _on_lattice(edges, decimals)
        if declared.bounds:
            amounts = amounts.clip(edges[0], np.nextafter(edges[-1], -np.inf))
    # Codes and blanks are counted in the first look, as cells after the amounts' own.
    special = np.where(is_code, np.searchsorted(codes, values), len(codes))
    ranges = max(len(edges) - 1, 0)
    cells = np.where(is_code | np.isnan(values), ranges + special, _pieces(amounts, edges))
    weight = accountant.counts(counted(cells, ranges + len(codes) + 1), allowance.rho)
    weight, points = weight[:ranges], weight[ranges:]
    if ranges and not declared.bounds:  # an octave that only noise fills would give wild values
        start, end = _filled(weight, (SURE + 0.5) * scale)
        edges, weight = edges[start : end + 1], weight[start:end]
    if ranges:
        edges, weight = _refined(amounts, edges, weight, decimals, accountant, allowance)
    is_kept = np.append(np.ones(len(codes), dtype=bool), points[-1] > SURE * scale)
    is_kept[-1] |= not (len(weight) or len(codes))
    kept, merged = np.append(codes, np.nan)[is_kept], _merged(weight, allowance.bins)
    binning = Binning(
        replace(real.columns[name], decimals=decimals),
        np.append(edges[:-1], kept),
        np.append(edges[1:], kept),
        np.append(weight, points[is_kept].clip(0)),
        np.append(merged, merged.max(initial=-1) + 1 + np.arange(len(kept))),
        has_rest=False,
    )
    pieces = np.searchsorted(edges[1:-1], amounts, side="right") if ranges else -1
    points_at = np.where(is_kept[special], len(weight) + special, -1)
    return binning, binning.bins_of(np.where(is_code | np.isnan(values), points_at, pieces))


def _decimals(amounts: Floats, accountant: Accountant, allowance: Allowance) -> int:
    """The precision that many people's values need, such as -3 for thousands.

    One person's longer number must not show.
    """
    amounts = amounts[np.abs(amounts) > 0]
    needed = np.full(len(amounts), len(DECIMALS) - 1)
    for place, decimals in reversed([*enumerate(DECIMALS)]):
        with np.errstate(over="ignore", invalid="ignore"):
            needed[np.isclose(amounts.round(decimals), amounts, 1e-14, 0)] = place
    rho = allowance.rho * PRECISION_SHARE
    noisy = accountant.counts(counted(needed, len(DECIMALS)), rho)
    common = np.flatnonzero(noisy > (SURE + 1) * noise_scale(rho))
    # Where noise hides the answer, a guess must at least keep whole numbers apart.
    return DECIMALS[common.max()] if len(common) else max(DECIMALS[noisy.argmax()], 0)


def _first_edges(
    amounts: Floats, declared: ColumnSchema, name: str, accountant: Accountant, allowance: Allowance
) -> Floats:
    """Even steps between the schema's bounds; else octaves, about the sizes that many have."""
    if declared.bounds:
        low, high = (_number(bound, name) for bound in declared.bounds)
        if low > high:
            raise InputError(f"The schema: the lower bound of '{name}' must come first.")
        parts = _parts(np.array([allowance.people]), noise_scale(allowance.rho))[0]
        return np.linspace(low, high, max(parts, 2) + 1)
    known = amounts[~np.isnan(amounts)]
    sizes = np.sign(known) * (np.frexp(known)[1] // OCTAVES + _OFFSET)
    keys, counts = (each.tolist() for each in np.unique(sizes.astype(np.int64), return_counts=True))
    found = accountant.common(
        dict(zip(keys, counts, strict=True)), 2 * allowance.rho, allowance.delta
    )
    powers = np.arange(-OCTAVES - 1, 2 * OCTAVES)  # a size's own octaves, and its neighbours'
    near = [
        np.sign(key) * np.exp2(((abs(key) - _OFFSET) * OCTAVES + powers).clip(max=900))
        for key in found
    ]
    return np.unique(np.concatenate([np.empty(0), *near]))


def _on_lattice(edges: Floats, decimals: int) -> Floats:
    """Halfway between the values that can be written, with zero as a piece of its own."""
    if not len(edges):
        return edges
    step = 10.0**-decimals
    steps = np.ceil((edges / step).round(6))
    steps[-1] = max(np.floor(round(edges[-1] / step, 6)), steps[0])
    steps = np.append(steps.clip(max=steps[-1]), steps[-1] + 1)
    steps = np.append(steps, [0, 1] if steps[0] <= 0 < steps[-1] else [])
    lattice = np.unique((steps - 0.5) * step)
    return lattice if len(lattice) > 1 else np.append(lattice, np.nextafter(lattice, np.inf))


def _refined(
    amounts: Floats,
    edges: Floats,
    noisy: Floats,
    decimals: int,
    accountant: Accountant,
    allowance: Allowance,
) -> tuple[Floats, Floats]:
    scale = noise_scale(allowance.rho)
    weight = _with_total(_tapered(noisy, scale), max(noisy.sum(), 1))
    for _ in range(LEVELS - 1):
        finer = _cut(edges, _parts(weight, scale), 10.0**-decimals)
        if len(finer) == len(edges):
            break
        noisy = accountant.counts(counted(_pieces(amounts, finer), len(finer) - 1), allowance.rho)
        parent = _pieces(finer[:-1], edges)
        for number, earlier in enumerate(weight):
            own = noisy[parent == number]
            # The parts' sum and the earlier count are two estimates of one total.
            total = (own.sum() + len(own) * earlier) / (len(own) + 1)
            noisy[parent == number] = _with_total(own, total) if len(own) > 1 else total
        edges, weight = finer, _with_total(_tapered(noisy, scale), weight.sum())
    return edges, weight


def _cut(edges: Floats, parts: Ints, step: float) -> Floats:
    cuts = [np.linspace(edges[at], edges[at + 1], n + 1)[1:-1] for at, n in enumerate(parts)]
    inner = (np.rint(np.concatenate(cuts) / step + 0.5) - 0.5) * step
    return np.union1d(edges, inner[(inner > edges[0]) & (inner < edges[-1])])


def _parts(weight: Floats, scale: float) -> Ints:
    return (weight / (SURE * scale)).clip(1, MOST_PARTS).astype(np.int64)


def _filled(noisy: Floats, least: float) -> tuple[int, int]:
    """The first piece that surely holds people, and the one after the last."""
    first, last = np.flatnonzero((noisy > least) | (noisy == noisy.max()))[[0, -1]]
    return first, last + 1


def _tapered(noisy: Floats, scale: float) -> Floats:
    """Beyond the pieces that surely hold people, counts only fall, and end where noise begins."""
    start, end = _filled(noisy, SURE * scale)
    tapered = noisy.copy()
    for tail in (tapered[:start][::-1], tapered[end:]):
        if len(tail):
            fit = isotonic_regression(tail, increasing=False)
            sizes = np.diff(fit.blocks)
            tail[:] = np.where(fit.x > scale / np.sqrt(sizes).repeat(sizes), fit.x, 0)
    return tapered


def _with_total(noisy: Floats, total: float) -> Floats:
    """The nearest counts that are not negative and add up to `total`."""
    excess = (np.sort(noisy)[::-1].cumsum() - total) / np.arange(1, len(noisy) + 1)
    if excess.max() < 0:  # what is lacking goes where there are people
        return np.asarray(noisy.clip(0) * total / max(noisy.clip(0).sum(), 1e-9))
    return np.asarray((noisy - excess.max()).clip(0))


def _merged(weight: Floats, most: int) -> Ints:
    """Join the lightest piece with its lighter neighbour, until few and none is very light."""
    starts, mass = list(range(len(weight))), weight.tolist()
    while len(mass) > most or (len(mass) > 1 and min(mass) < sum(mass) / (4 * most)):
        at = int(np.argmin(mass))
        at += at == 0 or (at + 1 < len(mass) and mass[at + 1] < mass[at - 1])
        mass[at - 1 : at + 1] = [mass[at - 1] + mass[at]]
        del starts[at]
    return np.searchsorted(starts, np.arange(len(weight)), side="right") - 1


def _pieces(amounts: Floats, edges: Floats) -> Ints:
    """-1 outside the edges."""
    at = np.searchsorted(edges, amounts, side="right") - 1
    return np.where(at < len(edges) - 1, at, -1)


def _number(given: object, name: str) -> float:
    if isinstance(given, date):
        return float(given.toordinal() - date(1970, 1, 1).toordinal())
    if not isinstance(given, int | float):
        raise InputError(f"The schema: '{name}' holds numbers, so its `labels` must be numbers.")
    return float(given)
