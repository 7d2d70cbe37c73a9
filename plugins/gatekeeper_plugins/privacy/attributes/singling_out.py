"""Does a description that fits one synthetic person also fit exactly one real person?"""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from gatekeeper.plugin import (
    Estimate,
    Finding,
    Group,
    Ints,
    Lack,
    Measure,
    Measurement,
    Table,
    TableMetric,
    TableStudy,
    Unit,
    UnmeasurableError,
)
from gatekeeper_plugins.privacy.attributes.closest import require_features
from gatekeeper_plugins.privacy.attributes.risk import LOOSEN, NO_ONE, Rate, risk
from gatekeeper_plugins.privacy.attributes.targets import all_rows, control_of

RISK = Measure(
    "singling_out.risk",
    "Risk of singling out",
    "The share of descriptions, each fitting one synthetic person, that fit exactly one person "
    "of the source, beyond those that do so by chance.",
    Group.PRIVACY,
    "lower",
    unit=Unit.SHARE,
    breach="The release supplies descriptions that pick out single real people.",
    advice=LOOSEN,
    term="singling-out attack",
)


class SinglingOut(TableMetric):
    """Describes every synthetic row by a few of its columns, keeps the descriptions that fit one
    synthetic person, and tries them on every real person. The holdout is the control (Giomi et al.
    2023)."""

    name = "singling_out"
    measures = (RISK,)

    columns: int = Field(3, ge=1, le=20)  # in a description

    def measure(self, study: TableStudy) -> Iterator[Finding]:
        from gatekeeper_plugins.privacy.attributes.descriptions import isolated  # needs numba

        require_features(study)
        holdout, rng = control_of(study), study.rng("descriptions")
        people = [table.person for table in (study.real, holdout, study.release)]
        members, controls, author = isolated(all_rows(study), people, self.columns, rng)
        if not len(author):
            reason = "No description fits only one synthetic person, so none can be tried."
            raise UnmeasurableError(Lack.SUBJECT, reason)
        yield Measurement(RISK, _risk(study.real, holdout, author, members, controls))


def _risk(real: Table, holdout: Table, author: Ints, members: Ints, controls: Ints) -> Estimate:
    """Each array has a person, NO_ONE or SEVERAL for each description."""
    trials = _distinct(author)  # descriptions of one person succeed or fail together
    attack = Rate(float((members >= 0).mean()), trials)
    growth = _growth(float((controls == NO_ONE).mean()), real.people / holdout.people)
    control = Rate(min(float((controls >= 0).mean()) * growth, 1.0), trials / max(growth, 1))
    # Among source and holdout together, chance alone settles which of them a sole fit is in.
    counts = (
        _counts(real, members[controls == NO_ONE]),
        _counts(holdout, controls[members == NO_ONE]),
    )
    return risk(attack, control, np.array(counts))


def _growth(fit_no_one: float, scale: float) -> float:
    """How many times as often one person would fit in a table `scale` times as large.

    The number whom a description fits is taken to be geometric, with a mean that grows in step.
    """
    return scale / (fit_no_one + scale * (1 - fit_no_one)) ** 2


def _counts(table: Table, fits: Ints) -> tuple[int, int]:
    """The people whom no description singles out, and those whom one does."""
    hit = _distinct(fits[fits >= 0])
    return table.people - hit, hit


def _distinct(people: Ints) -> int:
    return int(np.count_nonzero(np.bincount(people)))
