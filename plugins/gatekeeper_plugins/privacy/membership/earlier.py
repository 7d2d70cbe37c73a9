"""Releases add up: attack this one together with the earlier releases of the same people."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from gatekeeper.plugin import (
    DatasetMetric,
    Diagnosis,
    Finding,
    Group,
    Ints,
    Lack,
    Measure,
    Measurement,
    Study,
    TableStudy,
    Unavailable,
    Unit,
    UnmeasurableError,
    stack,
)
from gatekeeper_plugins.privacy.copies.pool import pool_of
from gatekeeper_plugins.privacy.membership.agreement import clearest
from gatekeeper_plugins.privacy.membership.attack import attacks_on, combined, has_control
from gatekeeper_plugins.privacy.membership.scoring import members_found
from gatekeeper_plugins.privacy.membership.without_holdout import (
    agreement,
    is_too_large,
)

TOGETHER = Measure(
    "membership.with_earlier_releases",
    "Members found with earlier releases",
    "The share of the source’s people whom an attacker picks out from this release and the "
    "earlier ones together, while wrongly accusing 1% of others.",
    Group.PRIVACY,
    "lower",
    unit=Unit.SHARE,
    breach="Together with the earlier releases, this one gives away who was in the real data.",
    upheld="The earlier releases and this one together did not show who was in the real data.",
    advice="Send an earlier release again, or use a differentially private method.",
    term="membership inference under composition, TPR at 1% FPR",
)
_MISSING = (
    "An earlier release of these people could not be found, so this one was not attacked together "
    "with it. Give its file with “--alongside”."
)
_TOO_MANY = (
    "Together, the releases of these people are too large to be tested without a holdout. Give "
    "one of people who were in no earlier release’s source."
)
_NO_CONTROL = (
    "An earlier release may have been made from people who are now in the holdout, and together "
    "the releases are too large to be tested without one. Give a holdout of people who were in no "
    "earlier release’s source."
)
_ESTIMATED = "Estimated without a holdout."


class EarlierReleases(DatasetMetric):
    """Runs the membership attack on this release and the earlier ones together."""

    name = "earlier-releases"
    measures = (TOGETHER,)

    def measure(self, study: Study) -> Iterator[Finding]:
        if study.evidence.missing_releases:
            yield Unavailable(TOGETHER, Lack.EVIDENCE, _MISSING)
        if not study.evidence.earlier_releases:
            raise UnmeasurableError(Lack.SUBJECT, "No earlier release of these people is known.")
        is_spoilt = study.evidence.holdout_in_earlier_source
        for name in study.source.tables:
            try:
                for finding in _together(list(_stacks(study, name)), is_spoilt):
                    yield replace(finding, table=name)
            except UnmeasurableError as gap:
                yield Unavailable(TOGETHER, gap.lack, str(gap), name)


def _stacks(study: Study, name: str) -> Iterator[TableStudy]:
    """For each set of columns that was released, all the releases that hold it, stacked."""
    datasets = (study.release, *study.evidence.earlier_releases)
    tables = [d.tables[name] for d in datasets if name in d.tables and len(d.tables[name])]
    for names in dict.fromkeys(frozenset(t.features) for t in tables if t.features):
        rows = stack([table.select(names) for table in tables if names <= set(table.features)])
        if name in study.real.tables and names == set(study.real.tables[name].features):
            yield replace(study.table(name), release=rows)  # whose search is already done
        else:
            holdout = study.whole_holdout.tables.get(name) if study.whole_holdout else None
            held = holdout.select(names) if holdout and names <= set(holdout.features) else None
            yield TableStudy(study.source.tables[name].select(names), rows, held, study.seed)


def _together(stacks: Sequence[TableStudy], is_spoilt: bool) -> Iterator[Measurement | Unavailable]:
    """A holdout whose people were in an earlier source hides what that release gives away."""
    if not stacks:
        raise UnmeasurableError(Lack.SUBJECT, "No numbers, dates or categories were released.")
    if controlled := [study for study in stacks if has_control(study)]:
        yield _attacked(controlled)
    if rest := [study for study in stacks if is_spoilt or study not in controlled]:
        found = [agreement(study) for study in rest]
        worst = clearest(found)
        estimate = replace(worst, p_value=min(1.0, worst.p_value * len(found))).members_found()
        yield Measurement(
            TOGETHER, estimate, note=_ESTIMATED, diagnosis=_diagnosis(worst.diagnosis)
        )
        if any(map(is_too_large, rest)):
            yield Unavailable(TOGETHER, Lack.EVIDENCE, _NO_CONTROL if is_spoilt else _TOO_MANY)


def _attacked(stacks: Sequence[TableStudy]) -> Measurement:
    """Each stack has a pool of its own, so people are lined up by their place in the files."""
    people = [_people(study) for study in stacks]
    common = reduce(np.intersect1d, people)
    places = [pd.Index(own).get_indexer(pd.Index(common)) for own in people]
    attacks = [
        replace(attack, scores=attack.scores[place])
        for study, place in zip(stacks, places, strict=True)
        for attack in attacks_on(study)
    ]
    member = pool_of(stacks[0]).members[places[0]]
    score, diagnosis = combined(member, attacks, stacks[0].rng("folds"))
    return Measurement(TOGETHER, members_found(member, score), diagnosis=_diagnosis(diagnosis))


def _people(study: TableStudy) -> Ints:
    """For each person of the pool, a number that does not depend on the columns."""
    assert study.holdout is not None
    pool, person = pool_of(study), np.concatenate([study.real.person, -1 - study.holdout.person])
    return person[pool.position[np.unique(pool.table.person, return_index=True)[1]]]


def _diagnosis(found: Diagnosis) -> Diagnosis:
    return replace(found, advice=TOGETHER.advice)
