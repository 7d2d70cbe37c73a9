"""What can be said of membership where there is no holdout to measure an attack on."""

from collections.abc import Iterator
from dataclasses import replace

from gatekeeper.plugin import (
    Finding,
    Group,
    Lack,
    Measure,
    Measurement,
    Table,
    TableMetric,
    TableStudy,
    Unavailable,
    Unit,
    UnmeasurableError,
)
from gatekeeper_plugins.privacy.copies.census import holds_events
from gatekeeper_plugins.privacy.copies.matching import matches
from gatekeeper_plugins.privacy.copies.pool import FEWEST_PEOPLE, TOO_FEW_PEOPLE, pool_of
from gatekeeper_plugins.privacy.copies.versions import undone, versions
from gatekeeper_plugins.privacy.membership.agreement import (
    Agreement,
    combined_agreement,
    marginal_agreement,
    row_agreement,
    value_agreement,
)
from gatekeeper_plugins.privacy.membership.attack import has_control
from gatekeeper_plugins.privacy.membership.scoring import FEWEST_OUTSIDERS

_LARGEST = 2.5  # times the source's rows. A larger release leaks through less than the tests see.
_FEW_LABELS = 12
_SELDOM = 0.1  # other rows that equal the average real row

GET_A_HOLDOUT = (
    f"To get one, set aside at least {FEWEST_OUTSIDERS} people with “gatekeeper split”, make the "
    "release from the rest, and check it with “--holdout”."
)
_TOO_LARGE = (
    "The release is much larger than its source, and only a holdout can show what it gives away. "
    + GET_A_HOLDOUT
)

ESTIMATED = Measure(
    "membership.estimated_tpr",
    "Members an attacker would find, estimated",
    "The share of the source’s people whom an attack would pick out while wrongly accusing 1% of "
    "others, estimated from how closely the release fits the source. It tends to be too low.",
    Group.PRIVACY,
    "lower",
    unit=Unit.SHARE,
    breach="The release fits the real people better than unseen people would, so it may show who "
    f"they are. A holdout would measure how much. {GET_A_HOLDOUT}",
    upheld="The release fits the real people no better than unseen people would.",
    advice="Make the synthesizer fit less closely, or check the release with a holdout.",
    term="overfitting test, estimated TPR at 1% FPR",
)


class WithoutHoldout(TableMetric):
    """Where there is no holdout, asks whether the release's rows, single values or counts agree
    with the source's better than a second sample of people could."""

    name = "overfitting"
    measures = (ESTIMATED,)

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        if has_control(study):
            raise UnmeasurableError(Lack.SUBJECT, "The attack was measured on the holdout.")
        found = agreement(study)
        yield Measurement(ESTIMATED, found.members_found(), diagnosis=found.diagnosis)
        if is_too_large(study):
            yield Unavailable(ESTIMATED, Lack.EVIDENCE, _TOO_LARGE)


def agreement(study: TableStudy) -> Agreement:
    pool, real, found = pool_of(study), study.real, []
    if real.people < FEWEST_PEOPLE:  # the rule on power stops such a release
        raise UnmeasurableError(Lack.SUBJECT, TOO_FEW_PEOPLE)
    # The events of a few people are too like each other to show what chance is.
    if not holds_events(real) or real.people >= FEWEST_OUTSIDERS:
        # Amounts on the wrong scale look like blur, so rows are compared on the real one.
        found.append(row_agreement(matches(pool, _on_real_scales(study))))
    # Repeating a release's rows would hide its agreement, unless chance repeats rows too.
    release = matches(pool, study.release).release if pool.crowding < _SELDOM else study.release
    found.append(value_agreement(real, release))
    if not holds_events(real):  # a schedule of visits fixes their counts
        found.append(marginal_agreement(real, release))
    return combined_agreement(found)


def _on_real_scales(study: TableStudy) -> Table:
    """With its disguise undone, except in columns of many labels.

    Those can be paired with the source's in so many ways that the best pairing overfits by itself.
    """
    real, plain = study.real, versions(study)[-1]
    many = {name for name in real.categorical if len(real.columns[name].labels) > _FEW_LABELS}
    if many.issuperset(undone(study).altered):
        return study.release
    if not many:
        return plain
    return replace(plain, frame=plain.frame.assign(**{n: study.release.frame[n] for n in many}))


def is_too_large(study: TableStudy) -> bool:
    rows = matches(pool_of(study), study.release).rows
    return min(rows / len(study.real), study.release.people / study.real.people) > _LARGEST
