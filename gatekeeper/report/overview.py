"""What page one says. The terminal and the Markdown summary say the same."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from gatekeeper.data.schema import ColumnType
from gatekeeper.model.measurement import Unit
from gatekeeper.model.record import AnalysisRecord, RuleRecord
from gatekeeper.model.verdict import Group, Outcome, Verdict
from gatekeeper.report.disclosed import Disclosed, ShownRule
from gatekeeper.report.history import ReleaseHistory
from gatekeeper.report.wording import counted, listed, named, statement

_VERBS = {Outcome.FAIL: "failed", Outcome.WARN: "warned", Outcome.PASS: "passed"}
_UNJUDGED = {
    Group.PRIVACY: "Whether the release exposes anyone.",
    Group.FIDELITY: "How closely the release resembles the source.",
    Group.UTILITY: "Whether analyses of the release reach the same results.",
}
_ONLY_PREDICTION = (
    "No analysis was named, so only prediction was judged. An effect, such as an odds or hazard"
    " ratio, may still differ in the release."
)


def gravest(rules: Iterable[RuleRecord]) -> Outcome:
    outcomes = (rule.outcome for rule in rules)
    return min(outcomes, key=lambda outcome: outcome.rank, default=Outcome.NOT_APPLICABLE)


def _is_on_analyses(rule: ShownRule) -> bool:
    return (rule.measure or "").startswith("analyses.")


def _some(titles: list[str]) -> str:
    return "; ".join(titles if len(titles) <= 7 else [*titles[:6], f"and {len(titles) - 6} more"])


def _in_turn(rules: list[ShownRule]) -> list[ShownRule]:
    """Every group's first, then every group's second, and so on."""
    by_group = ([rule for rule in rules if rule.group is group] for group in Group)
    return [rule for turn in zip_longest(*by_group) for rule in turn if rule]


@dataclass(frozen=True)
class Overview:
    record: Disclosed

    @cached_property
    def rules(self) -> list[ShownRule]:
        """Those with anything to judge: gravest first, and then privacy first."""
        relevant = (r for r in self.record.rules if r.untested or r.figure or r.waiver or r.breach)
        return sorted(relevant, key=lambda r: (r.outcome.rank, list(Group).index(r.group)))

    @property
    def history(self) -> ReleaseHistory:
        return ReleaseHistory(self.record, self.record.evidence.earlier_attempts)

    def rules_of(self, group: Group) -> list[ShownRule]:
        return [rule for rule in self.rules if rule.group == group]

    def having(self, *outcomes: Outcome) -> list[ShownRule]:
        return [rule for rule in self.rules if rule.outcome in outcomes]

    @property
    def headline(self) -> str:
        if self.record.verdict is Verdict.FAIL:
            return f"Do not release. {self._failure()}"
        if self.record.verdict is Verdict.INCONCLUSIVE:
            return "Do not release yet. The checks could not show that it meets the policy."
        reservations = [
            counted(len(rules), noun)
            for outcome, noun in ((Outcome.WAIVED, "waiver"), (Outcome.WARN, "warning"))
            if (rules := self.having(outcome))
        ]
        caveat = f", with {listed(reservations)}" if reservations else ""
        pending = " It may leave once it is approved." if self.record.roles else ""
        return f"The release meets the policy{caveat}.{pending}"

    def _failure(self) -> str:
        groups = {rule.group for rule in self.having(Outcome.FAIL) if rule.measure}
        for objection in self.record.objections:
            if objection.id != "earlier-failure" or Group.PRIVACY not in groups:
                return objection.finding
        if Group.PRIVACY in groups:
            return "It may expose real people."
        if groups == {Group.STRUCTURE}:
            return "It breaks the policy’s rules on its structure or handling."
        return "It is not faithful enough to the real data."

    def tally(self, group: Group) -> str:
        """Such as "2 of 9 rules failed". A rule that could not be tested counts in the total."""
        rules = self.rules_of(group)
        untested = sum(rule.outcome is Outcome.NOT_APPLICABLE for rule in rules)
        if untested == len(rules):
            return "no rule applied"
        worst = gravest(rules)
        share = sum(rule.outcome is worst for rule in rules)
        tally = f"{share} of {counted(len(rules), 'rule')} {_VERBS.get(worst, worst)}"
        return f"{tally}; {untested} not tested" if untested else tally

    @property
    def breaches(self) -> list[ShownRule]:
        return [rule for rule in self.rules if rule.breach and not rule.waiver]

    @cached_property
    def highlights(self) -> list[ShownRule]:
        """The few that matter: breaches that say different things, and then some passes."""
        first = {rule.breach: rule for rule in reversed(self.breaches)}
        told = [rule for rule in self.breaches if first[rule.breach] is rule]
        stopping = _in_turn([rule for rule in told if rule.outcome is not Outcome.WARN])
        warning = _in_turn([rule for rule in told if rule.outcome is Outcome.WARN])
        chosen = [*stopping[:4], *warning[:2], *self._reassuring()][: 4 if stopping else 6]
        return [rule for rule in self.rules if rule in chosen]

    def _reassuring(self) -> Iterator[ShownRule]:
        """The first passes of each group that nothing stops: those with words for it, if any."""
        for group in Group:
            rules = self.rules_of(group)
            if gravest(rules) in (Outcome.PASS, Outcome.WARN):
                passed = [r for r in rules if r.outcome is Outcome.PASS and not _is_on_analyses(r)]
                unworded = [] if group is Group.STRUCTURE else passed[:1]
                worded = [rule for rule in passed if rule.upheld]
                yield from worded[: 3 if group is Group.PRIVACY else 1] or unworded

    def reassurance(self, rule: ShownRule) -> str:
        """A pass beyond a limit, or under a loosened one, means less than a pass usually does."""
        if rule.remark:
            return f"“{rule.title}” passes, though its figure is beyond a limit."
        is_loosened = any(f"'{rule.id}'" in change for change in self.record.policy.loosened)
        if rule.upheld and not is_loosened:
            return rule.upheld
        return f"“{rule.title}” is within the policy’s bounds."

    def title(self, rule: ShownRule) -> str:
        return named(self.record.definitions[rule.measure]) if rule.measure else rule.title

    def measured_as(self, rule: ShownRule) -> str:
        """The figure behind a finding. A bare number that stops a release says what it means."""
        if rule.figure is None or rule.measure is None:
            return ""
        definition, figure = self.record.definitions[rule.measure], rule.figure
        text = statement(figure, definition.unit, rule.place)
        if figure.suppressed and not figure.because and not rule.breach:
            text = "too few to show"
        elif rule.title.startswith("People"):
            text = text.replace(" people", "", 1)
        is_bare = rule.breach and definition.unit is Unit.NUMBER
        columns = [name for name in rule.columns if name != rule.place]
        others = f"{'Also' if rule.place in rule.columns else 'Columns'}: {listed(columns, 4)}."
        sentences = (columns and others, rule.remark, is_bare and definition.meaning)
        return " ".join([f"{named(definition)}: {text}.", *map(str, filter(None, sentences))])

    @cached_property
    def measured(self) -> list[str]:
        return [name for name, m in self.record.measurements.items() if not m.unavailable]

    def unjudged(self, group: Group) -> list[str]:
        """The group's measurements that no rule is on."""
        judged = {rule.measure for rule in self.rules}
        in_group = (name for name in self.measured if self.record.definitions[name].group is group)
        return [name for name in in_group if name not in judged]

    @property
    def groups(self) -> list[Group]:
        """Those with anything to show."""
        drawn = {chart.group for chart in self.record.charts}
        return [g for g in Group if self.rules_of(g) or self.unjudged(g) or g in drawn]

    @property
    def only_prediction(self) -> bool:
        judged = (rule for rule in self.rules_of(Group.UTILITY) if rule.figure)
        is_prediction = [(rule.measure or "").startswith("utility.") for rule in judged]
        return bool(is_prediction) and all(is_prediction) and not self.record.analyses

    @property
    def analyses(self) -> list[AnalysisRecord]:
        return sorted(self.record.analyses, key=lambda analysis: analysis.outcome.rank)

    @property
    def untested(self) -> list[str]:
        return list(self._untested())

    def _untested(self) -> Iterator[str]:
        yield from self.gaps(self.rules)
        if self.only_prediction:
            yield _ONLY_PREDICTION
        for group, question in _UNJUDGED.items():
            if not self.rules_of(group):
                idle = dict.fromkeys(r.finding for r in self.record.rules if r.group is group)
                yield f"{question} {' '.join([*idle][:2]) or 'The policy has no rule on it.'}"
        linked = len(self.record.tables) > 1
        absent = [
            f"{name}: {column}" if linked else column
            for name, table in self.record.tables.items()
            for column in table.absent
            if table.columns[column].type is not ColumnType.IDENTIFIER
        ]
        if absent:
            lacks = f"The release lacks {counted(len(absent), 'column')} of the source"
            yield f"{lacks}: {listed(absent)}."

    @property
    def blocking(self) -> list[str]:
        """Those of `untested` that stop the release."""
        stopping = {rule.untested for rule in self.having(Outcome.INCONCLUSIVE)}
        return self.gaps(rule for rule in self.rules if rule.untested in stopping)

    @staticmethod
    def gaps(rules: Iterable[ShownRule]) -> list[str]:
        """A sentence for each reason why some of these rules could not be judged."""
        by_reason: dict[str, list[str]] = {}
        for rule in rules:
            if rule.untested:
                by_reason.setdefault(rule.untested, []).append(rule.title)
        return [
            f"{reason} That leaves {len(titles)} rules untested: {_some(titles)}."
            if titles[1:]
            else f"{titles[0]}: {reason}"
            for reason, titles in by_reason.items()
        ]

    @property
    def advice(self) -> list[str]:
        """For what stops the release."""
        stopping = self.having(Outcome.FAIL, Outcome.INCONCLUSIVE)
        return list(dict.fromkeys(rule.advice for rule in stopping if rule.advice))
