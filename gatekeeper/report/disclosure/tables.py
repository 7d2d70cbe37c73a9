"""Protected tables, from which the dossier's fidelity and utility figures are measured.

No arithmetic on those figures can recover a small count or an extreme value, with any number of
releases, since the tables do not hold them.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gatekeeper.data.dataset import Dataset
from gatekeeper.data.links import target_key
from gatekeeper.data.shared import shared
from gatekeeper.data.table import BLANK, Column, Floats, Table
from gatekeeper.exhibits import Sample
from gatekeeper.model.study import Study
from gatekeeper.report.disclosure.noise import Noise, digest, person_hashes
from gatekeeper.report.disclosure.people import are_few, inner_range, known, people_with_label
from gatekeeper.report.figure import FEWEST, round_step

OTHERS = "(others)"

Limits = tuple[float, float]


@dataclass(frozen=True, repr=False)
class Protected:
    study: Study
    noise: Noise


def protect(study: Study) -> Protected:
    source, secret = _sampled(study.source, study.source)
    release = _recoded(study.source, study.release)
    others, holdout = digest(person_hashes(release)), None
    if study.whole_holdout:
        holdout, held = _sampled(study.source, study.whole_holdout)
        others += held
    protected = replace(
        study,
        source=source,
        real=source.narrowed_to(release),
        release=release,
        whole_holdout=holdout,
        holdout=holdout and holdout.narrowed_to(release),
    )
    return Protected(protected, Noise(secret, others))


@shared
def _sampled(source: Dataset, real: Dataset) -> tuple[Dataset, bytes]:
    """Recoded, without a secret few people, and its digest. Anyone's arrival picks another few.

    The digest is taken after recoding, so that not even the noise depends on a rare value.
    """
    recoded = _recoded(source, real)
    hashes = person_hashes(recoded)
    secret = digest(hashes)
    people = recoded.persons[np.argsort(hashes, kind="stable")]
    rng = np.random.default_rng(int.from_bytes(secret))
    chosen = rng.choice(len(people), left_out(len(people)), replace=False)
    return recoded.take_people(np.delete(people, chosen)), secret


def left_out(people: int) -> int:
    """One in twenty, and at most 100, adds under a quarter of a standard error to any figure."""
    return min(people // 20, 100)


def _recoded(source: Dataset, dataset: Dataset) -> Dataset:
    """A release is recoded too, since its values may be real."""
    tables = {
        name: _table(source.tables[name], table, _linking(source, name))
        for name, table in dataset.tables.items()
    }
    return replace(dataset, tables=tables)


def _linking(source: Dataset, name: str) -> set[str]:
    """The table's columns that join it to other tables of people, which must stay as they are."""
    columns: set[str] = set()
    for table in source.tables.values():
        for link in (link for link in table.schema.foreign_keys if link.table in source.tables):
            if table.name == name:
                columns.update(link.columns)
            if link.table == name:
                columns.update(target_key(link, source.tables[name].schema))
    return columns


def _table(source: Table, table: Table, linking: set[str]) -> Table:
    columns, cells = dict(table.columns), {name: table.frame[name].array for name in table.columns}
    for name in (name for name in table.features if name not in linking and len(table)):
        if table.columns[name].is_numeric:
            cells[name] = _numbers(source, table, name)
        else:
            columns[name], cells[name] = _labels(source, table, name)
    frame = pd.DataFrame(cells, index=table.frame.index, copy=False)
    return replace(table, columns=columns, frame=frame)


def _labels(source: Table, table: Table, name: str) -> tuple[Column, pd.Categorical]:
    """Labels that under ten real people have are pooled. A pool, or blanks, that under ten people
    fall in go to the commonest label."""
    column, people = source.columns[name], people_with_label(source, name)
    common: list[int] = np.flatnonzero(people >= FEWEST).tolist()
    pool = len(common)
    places = np.full(len(table.frame[name].array.categories) + 1, pool)
    places[common], places[BLANK] = np.arange(pool), BLANK
    codes = places[table.labels(name)]
    # By the label's text, since a tie must not be settled by the order of the rows.
    commonest = max(common, key=lambda at: (people[at], column.labels[at]), default=None)
    for cell, instead in ((pool, BLANK), (BLANK, pool)):
        if are_few(table.person[rows := codes == cell]):
            codes[rows] = instead if commonest is None else places[commonest]
    labels, spellings = (
        [texts[at] for at in common] for texts in (column.labels, column.spellings or column.labels)
    )
    categories = pd.Index([*labels, OTHERS], dtype="str")
    if people.sum() - people[common].sum() >= FEWEST:  # or else only a release can have the pool
        labels, spellings = [*labels, OTHERS], [*spellings, OTHERS]
    elif not (codes == pool).any():
        categories = categories[:-1]
    column = replace(table.columns[name], labels=labels, spellings=spellings)
    return column, pd.Categorical.from_codes(codes, categories)


def _numbers(source: Table, table: Table, name: str) -> Floats:
    """Extremes are top-coded. Blanks or a code that under ten people have become the median."""
    values, amounts = table.values(name).copy(), table.amounts(name)
    sample = known(Sample(amounts, table.person))
    median = math.nan
    if own := limits_of(sample):
        low, high = _source_limits(source, name) or own
        if low == high:
            low, high = low - 1, high + 1  # so that a release which varies is seen to
        # Where much lies beyond, that is the release's fault, and no one person's value.
        if own[0] == own[1] or ((sample.values < low) | (sample.values > high)).mean() > 0.25:
            low, high = own
        values = np.where(np.isnan(amounts), values, amounts.clip(low, high))
        median = median_of(sample.values)
    else:
        values[~np.isnan(amounts)] = math.nan
    for rows in (*(values == code for code in table.columns[name].codes), np.isnan(values)):
        if are_few(table.person[rows]):
            values[rows] = median
    return values


@shared
def _source_limits(source: Table, name: str) -> Limits | None:
    return limits_of(known(Sample(source.amounts(name), source.person)))


def limits_of(sample: Sample) -> Limits | None:
    """Round limits, half the inner range beyond it. Nothing for under ten people."""
    inner = inner_range(sample, lambda people: min(FEWEST, people // 5))
    if inner is None:
        return None
    low, high = inner
    middle = median_of(sample.values)
    if low >= high or are_few(sample.person[sample.values != middle]):
        return middle, middle
    spread = high - low
    if not math.isfinite(spread):
        return inner
    step = max(round_step(spread / 8), 1 if (sample.values % 1 == 0).all() else 0)
    return math.floor((low - spread / 2) / step) * step, math.ceil(
        (high + spread / 2) / step
    ) * step


def median_of(values: Floats) -> float:
    """One of the values, so that whole numbers stay whole."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])
