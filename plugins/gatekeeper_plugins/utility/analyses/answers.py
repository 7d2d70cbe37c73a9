"""One analysis's answer on each table, for the terms that enough real people stand behind."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from gatekeeper.exhibits import FollowUp, Side
from gatekeeper.plugin import Floats, Mask, Table
from gatekeeper.plugin.schema import DeclaredModel
from gatekeeper_plugins.utility.analyses import fitting
from gatekeeper_plugins.utility.analyses.design import FEWEST, Design, UnfittableError, designs
from gatekeeper_plugins.utility.coefficients import Fit

SMALL_EFFECT = 0.2  # Cohen's, for a standard deviation of the term
SEPARATED = 10  # an error this many times the expected one marks an estimate that ran off


@dataclass(frozen=True, repr=False)
class TermEstimates:
    """Coefficients on the model's own scale, such as log odds."""

    axis: str
    terms: list[str]
    real: Fit
    release: Fit
    people: tuple[int, int]  # complete cases, real and synthetic
    behind: list[int]  # the real people behind each term
    small: Floats  # for each term, a coefficient that is a small effect
    is_effect: bool = True  # a risk is none: it has no sign, and is compared as a ratio

    @property
    def second_sample(self) -> Fit:
        return self.real.resized(*self.people)


Curves = dict[str, dict[Side, FollowUp]]
AXES = {
    "linear": "Coefficient",
    "logistic": "Odds ratio",
    "poisson": "Rate ratio",
    "cox": "Hazard ratio",
}


def answer(model: DeclaredModel, real: Table, release: Table) -> tuple[list[TermEstimates], Curves]:
    names, ours, theirs = designs(model, real, release)
    for design, place in ((ours, "real data"), (theirs, "release")):
        if not _has_outcomes(model.kind, design, np.ones(len(design.person), dtype=bool)):
            raise UnfittableError(f"too few complete cases in the {place} have the outcome")
    if model.kind != "kaplan-meier":
        return [_regression(model.kind, names, ours, theirs)], {}
    groups = [at for at, flag in enumerate(ours.matrix.T) if _has_outcomes("cox", ours, flag > 0)]
    if not groups:
        raise UnfittableError(f"no group has {FEWEST} real people with the event")
    sides = {Side.REAL: ours, Side.SYNTHETIC: theirs}
    curves = {names[at]: {s: _follow_up(d, at) for s, d in sides.items()} for at in groups}
    return [*_survival(names, groups, ours, theirs)], curves


def _regression(kind: str, names: list[str], ours: Design, theirs: Design) -> TermEstimates:
    real, release = fitting.regress(kind, ours), fitting.regress(kind, theirs)
    unusual = ours.matrix != np.median(ours.matrix, axis=0)
    is_supported = [
        _has_outcomes(kind, ours, rows) and (rows.mean() > 0.5 or _has_outcomes(kind, ours, ~rows))
        for rows in unusual.T
    ]
    spread = ours.outcome.std() if kind == "linear" else 1.0
    answers = TermEstimates(
        AXES[kind],
        names,
        real,
        release,
        (ours.people, theirs.people),
        [ours.people_in(rows) for rows in unusual.T],
        SMALL_EFFECT * spread / ours.matrix.std(axis=0),
    )
    return _estimable(answers, np.array(is_supported))


def _survival(
    names: list[str], groups: list[int], ours: Design, theirs: Design
) -> Iterator[TermEstimates]:
    """Each group's risk by a time, and its hazard against the first group's, as a log-rank test."""
    # Round, so that it is no one's own time; and early enough that most groups are still followed.
    horizon = float(f"{np.median(ours.time[ours.outcome > 0]):.1g}")
    real, release = (
        Fit(*np.array([fitting.log_risk(d, d.matrix[:, at] > 0, horizon) for at in groups]).T)
        for d in (ours, theirs)
    )
    early = (ours.outcome > 0) & (ours.time <= horizon)
    behind = [ours.people_in(early & (ours.matrix[:, at] > 0)) for at in groups]
    terms = [f"risk by {horizon:,g}, {names[at]}" for at in groups]
    people, ones = (ours.people, theirs.people), np.ones(len(groups))
    risks = TermEstimates("Risk", terms, real, release, people, behind, ones, is_effect=False)
    if len(groups) == 1 or max(behind) >= FEWEST:
        yield _estimable(risks, np.array(behind) >= FEWEST)
    if len(groups) > 1:
        others = [at for at in range(len(names)) if at != groups[0]]
        flags = (replace(d, matrix=d.matrix[:, others]) for d in (ours, theirs))
        yield _regression(
            "cox", [f"{names[at]} against {names[groups[0]]}" for at in others], *flags
        )


def _estimable(answers: TermEstimates, is_supported: Mask) -> TermEstimates:
    """Only the terms that the real data can estimate. The release must estimate them too."""
    kept = np.flatnonzero(is_supported & (answers.real.errors > 0))
    if not len(kept):
        raise UnfittableError(f"no term has {FEWEST} real people with each outcome")
    real, release = (
        Fit(f.coefficients[kept], f.errors[kept]) for f in (answers.real, answers.release)
    )
    terms, behind = [answers.terms[at] for at in kept], [answers.behind[at] for at in kept]
    answers = replace(
        answers, terms=terms, real=real, release=release, behind=behind, small=answers.small[kept]
    )
    is_lost = ~(release.errors < SEPARATED * answers.second_sample.errors) | (release.errors == 0)
    if is_lost.any():
        raise UnfittableError(
            f"the release cannot estimate '{terms[is_lost.argmax()]}' with any precision"
        )
    return answers


def _has_outcomes(kind: str, design: Design, rows: Mask) -> bool:
    """Whether enough people among those rows have each outcome that the model needs."""
    happened = design.outcome > 0
    needed = {"linear": [rows], "logistic": [happened, ~happened]}.get(kind, [happened])
    return all(design.people_in(rows & each) >= FEWEST for each in needed)


def _follow_up(design: Design, group: int) -> FollowUp:
    rows = design.matrix[:, group] > 0
    return FollowUp(design.time[rows], design.outcome[rows] > 0, design.person[rows])
