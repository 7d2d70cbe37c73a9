"""A policy's rules in plain words."""

from collections.abc import Iterator, Mapping

from gatekeeper.model.measurement import Measure, Unit
from gatekeeper.model.verdict import Outcome
from gatekeeper.policy.model import Bound, Judge, Limits, Policy, Rule

_VERBS = {Outcome.FAIL: "Fails", Outcome.INCONCLUSIVE: "Inconclusive", Outcome.WARN: "Warns"}
_JUDGING = {
    Judge.ESTIMATE: "",
    Judge.EVIDENCE: "The whole 95% interval must be beyond a bound to breach it.",
    Judge.ASSURANCE: "The whole 95% interval must be within the bounds to pass.",
}
_WAIVING = {False: "", True: "May be waived.", "inconclusive": "May be waived unless it fails."}


def describe_bound(bound: Bound, measure: Measure, measures: Mapping[str, Measure]) -> str:
    """Such as "above 5% and beyond chance"."""
    text = _describe_limits(bound, measure)
    if bound.unless:
        other = measures[bound.unless.measure]
        text += f", unless “{other.title}” is {_describe_limits(bound.unless, other)}"
    return text


def describe_rule(rule: Rule, measures: Mapping[str, Measure]) -> str:
    sentences = [
        f"{_VERBS[outcome]} when {describe_bound(bound, measures[rule.measure], measures)}."
        for outcome, bound in rule.bounds.items()
    ]
    if rule.columns:
        sentences.append(f"Only for {', '.join(rule.columns)}.")
    return " ".join(filter(None, (*sentences, _JUDGING[rule.judge])))


def explain(policy: Policy, measures: Mapping[str, Measure]) -> Iterator[str]:
    """The policy as paragraphs."""
    extends = f" (extends {policy.extends})" if policy.extends else ""
    yield f"{policy.name}{extends}. {policy.description}".strip()
    yield (
        f"Its tests against chance share a false-alarm rate of {policy.false_alarm_rate:.2%}. "
        f"A rule that needs a holdout is {policy.without_holdout} without one."
    )
    if policy.approvals.roles:
        yield f"A pass needs approval by: {', '.join(policy.approvals.roles)}."
    yield from policy.loosened
    for name, rule in policy.rules.items():
        measure = measures[rule.measure]
        lines = (
            f"{name} ({measure.group}): {measure.title}",
            measure.meaning,
            describe_rule(rule, measures),
            rule.why,
            _WAIVING[rule.waivable],
        )
        yield "\n  ".join(filter(None, lines))


def _describe_limits(limits: Limits, measure: Measure) -> str:
    def amount(limit: float) -> str:
        sign = {Unit.SHARE: "%", Unit.POINTS: " points"}.get(measure.unit)
        return f"{limit * 100:g}{sign}" if sign else f"{limit:g}"

    def place(limit: float) -> str:
        if limits.against == "zero":
            return amount(limit)
        offset = f" {'plus' if limit > 0 else 'minus'} {amount(abs(limit))}" if limit else ""
        return f"real data’s score{offset}"

    sides = {"below": limits.below, "above": limits.above}
    beyond = " or ".join(f"{s} {place(limit)}" for s, limit in sides.items() if limit is not None)
    return " and ".join(filter(None, (beyond, "beyond chance" if limits.significant else "")))
