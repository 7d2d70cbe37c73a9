"""What a policy gives up of the one that it extends. A change that may loosen counts as one."""

import math
from collections.abc import Iterator

from gatekeeper.model.verdict import Outcome
from gatekeeper.policy.model import Bound, Judge, Policy, Rule


def loosenings(policy: Policy, parent: Policy) -> Iterator[str]:
    origin = f"of '{parent.name}'"
    if policy.false_alarm_rate < parent.false_alarm_rate:
        yield f"Lowers the false-alarm rate {origin}, so each test against chance finds less."
    for name, before in parent.rules.items():
        after = policy.rules.get(name)
        if after is None:
            yield f"Drops the rule '{name}' {origin}."
        elif _is_looser(after, before) or _is_starved(policy, after, parent, before):
            yield f"Loosens the rule '{name}' {origin}."
        elif after.waivable_outcomes > before.waivable_outcomes:
            yield f"Lets the rule '{name}' {origin} be waived."
    if parent.without_holdout == "inconclusive" != policy.without_holdout:
        yield f"Drops the need for a holdout {origin}."
    for role in parent.approvals.roles:
        if role not in policy.approvals.roles:
            yield f"Drops the approval by '{role}' {origin}."


def _is_starved(policy: Policy, after: Rule, parent: Policy, before: Rule) -> bool:
    # Each added test takes a little of the others' budget; of that, only a large cut is news.
    is_crowded = policy.share(after) < parent.share(before) / 2
    return after.spends_budget and (is_crowded or after.weight < before.weight)


def _is_looser(after: Rule, before: Rule) -> bool:
    judges = list(Judge)
    fewer_columns = after.columns and not (
        before.columns and set(before.columns) <= set(after.columns)
    )
    return bool(
        after.measure != before.measure
        or judges.index(after.judge) < judges.index(before.judge)
        or fewer_columns
        or not all(_is_kept(outcome, bound, after) for outcome, bound in before.bounds.items())
    )


def _is_kept(outcome: Outcome, bound: Bound, rule: Rule) -> bool:
    """Whether whatever breached `bound` still has that outcome, or a graver one."""
    return any(o.rank <= outcome.rank and _covers(b, bound) for o, b in rule.bounds.items())


def _covers(after: Bound, before: Bound) -> bool:
    def span(bound: Bound) -> tuple[float, float]:
        if not bound.has_limit:
            return math.inf, -math.inf
        low = -math.inf if bound.below is None else bound.below
        return low, math.inf if bound.above is None else bound.above

    (low, high), (old_low, old_high) = span(after), span(before)
    return (
        after.against == before.against
        and after.significant <= before.significant
        and after.unless in (None, before.unless)
        and low >= old_low
        and high <= old_high
    )
