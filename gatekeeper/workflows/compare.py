"""Rank several releases of one source."""

from collections.abc import Sequence
from dataclasses import replace

from gatekeeper.model.study import Study, seeded
from gatekeeper.model.verdict import Group
from gatekeeper.policy.model import Policy
from gatekeeper.system.progress import step
from gatekeeper.workflows.check import Inputs, Submission, check_release, judge
from gatekeeper.workflows.scoreboard import (
    Scoreboard,
    ScoreboardRow,
    distinct_names,
    entry_of,
    scoreboard,
    scores_of,
    with_axes,
)


def compare(inputs: Inputs, names: Sequence[str], policy: Policy, seed: int) -> Scoreboard:
    """Each release is judged whole. Fidelity is then scored at one size, since a larger release
    has less sampling noise and would otherwise look more faithful."""
    releases = dict(zip(distinct_names(names), inputs.releases, strict=True))
    entries, studies = [], {}
    with step("Judging the releases", len(releases)) as advance:
        for name, release in releases.items():
            checked = check_release(inputs, Submission(release), with_axes(policy), seed)
            shown, studies[name] = checked.disclosed(), checked.study
            scores = scores_of(shown, policy)
            entries.append(entry_of(name, shown.rules, scores=scores, files=shown.files))
            advance()
    # One that is too small to be scored would leave the others without a score at its size.
    fidelity = set(policy.scoreboard.get(Group.FIDELITY, ()))
    scored = [entry for entry in entries if fidelity & set(entry.scores)] or entries
    contenders = [entry for entry in scored if entry.is_private] or scored
    people = min(len(releases[entry.name].persons) for entry in contenders)
    entries = [_at_size(e, studies[e.name], people, policy) for e in entries]
    return scoreboard("compare", entries, policy, seed)


def _at_size(entry: ScoreboardRow, study: Study, people: int, policy: Policy) -> ScoreboardRow:
    if len(study.release.persons) <= people:
        return entry
    chosen = seeded(study.seed, "compare").choice(study.release.persons, people, replace=False)
    sized = {group: names for group, names in policy.scoreboard.items() if group != Group.PRIVACY}
    scoring = with_axes(policy.model_copy(update={"rules": {}, "scoreboard": sized}))
    smaller = replace(study, release=study.release.take_people(chosen))
    scores = scores_of(judge(smaller, scoring).disclosed(), scoring)
    return entry.model_copy(update={"scores": entry.scores | scores})
