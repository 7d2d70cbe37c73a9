"""Do a parent's columns go with its children's as they do in the source?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gatekeeper.plugin import (
    Dataset,
    DatasetMetric,
    Diagnosis,
    Finding,
    Group,
    Lack,
    Measure,
    Measurement,
    Study,
    Table,
    Unavailable,
)
from gatekeeper_plugins.fidelity.histories.comparing import comparable_shapes, halved
from gatekeeper_plugins.fidelity.histories.summaries import beside, summaries
from gatekeeper_plugins.longitudinal.families import by_parent
from gatekeeper_plugins.longitudinal.shapes import Shape
from gatekeeper_plugins.statistics.associations import AssociationMatrices
from gatekeeper_plugins.statistics.half_samples import WHOLE, estimate

MOST_COLUMNS = 50  # of a parent

DIFFERENCE = Measure(
    "parents.association",
    "Gap in associations between parent and child",
    "The mean difference, between source and release, in how strongly a parent’s column goes "
    "with a summary of its children.",
    Group.FIDELITY,
    "lower",
    breach="Children do not go with their parents as they do in the real data.",
    advice="Draw each parent’s children given that parent’s own columns.",
    term="cross-table association difference",
)
LOST = Measure(
    "parents.association_lost",
    "Parent and child associations lost",
    "How much of the source’s clear associations between parents and their children is missing: "
    "0 is none, and 1 is as if children were dealt at random.",
    Group.FIDELITY,
    "lower",
    breach=DIFFERENCE.breach,
    advice=DIFFERENCE.advice,
    term="share of cross-table association lost",
)


class Parents(DatasetMetric):
    """Each parent's children are summarised by their number, their timing, and each column's level
    and change. Every summary's association with every column of the parent is then compared
    between source and release.
    """

    name = "parents"
    measures = (DIFFERENCE, LOST)

    def measure(self, study: Study) -> Iterator[Finding]:
        for shape in comparable_shapes(study):
            yield from (replace(found, table=shape.table) for found in _compared(study, shape))


def _compared(study: Study, shape: Shape) -> Iterator[Measurement | Unavailable]:
    (real, sources), (release, _) = (_joined(study, s, shape) for s in (study.real, study.release))
    halving = halved(real.person, release.person, study.seed)
    found = AssociationMatrices.of(real, release, halving) if halving else None
    is_parents = np.array([sources[name] == name for name in found.names] if found else [], bool)
    if found is None or not (across := is_parents[found.pairs].sum(axis=1) == 1).any():
        reason = "The parents have no column to compare, or are too few."
        yield from (Unavailable(measure, Lack.SUBJECT, reason) for measure in (DIFFERENCE, LOST))
        return
    change = np.abs(found.real[WHOLE] - found.release[WHOLE]) * across
    worst = found.pairs[np.argsort(-change, kind="stable")[: min(3, across.sum())]].ravel()
    columns = tuple(dict.fromkeys(sources[found.names[place]] for place in worst.tolist()))
    diagnosis = Diagnosis("", columns, LOST.advice)
    yield Measurement(DIFFERENCE, estimate(found.difference(across)), diagnosis=diagnosis)
    if (clear := across & found.clear()).any():
        yield Measurement(LOST, found.lost(clear), diagnosis=diagnosis)
    else:
        yield Unavailable(LOST, Lack.SUBJECT, "No parent’s column clearly goes with its children.")


def _joined(study: Study, dataset: Dataset, shape: Shape) -> tuple[Table, dict[str, str]]:
    family = by_parent(study.real, dataset, shape)
    parents = family.parents.select(family.parents.features[:MOST_COLUMNS])
    return beside(parents, summaries(study.real, dataset, family))
