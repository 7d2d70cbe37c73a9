"""A note for whoever made the release. It gives nothing to tune against: no figure and no seed."""

from collections.abc import Iterator
from textwrap import fill

from gatekeeper.model.verdict import Outcome
from gatekeeper.report.disclosed import Disclosed, ShownRule
from gatekeeper.report.overview import Overview
from gatekeeper.report.wording import OUTCOMES, printable

_CLOSING = (
    "This note holds no score, limit or statistic of the real data. Mend the cause in the"
    " synthesizer. Do not remove or alter rows to get past a rule: that shows who is in the source."
)


def feedback_note(disclosed: Disclosed) -> str:
    release = disclosed.release
    head = [
        f"Feedback on {release.name}",
        *(f"SHA-256 of {file.name}: {file.sha256}" for file in release.files),
        f"Verdict under the policy '{disclosed.policy.name}': {disclosed.verdict}",
    ]
    rules = Overview(disclosed).having(*set(Outcome) - {Outcome.PASS, Outcome.NOT_APPLICABLE})
    entries = ["\n".join(_entry(rule)) for rule in rules] or ["No rule was breached."]
    return "\n\n".join(["\n".join(map(printable, head)), *entries, fill(_CLOSING, 88)]) + "\n"


def _entry(rule: ShownRule) -> Iterator[str]:
    yield printable(f"{OUTCOMES[rule.outcome]}: {rule.title} ({rule.group} rule '{rule.id}')")
    # Sorted, since the order of the columns is itself a score.
    columns = ", ".join(sorted(rule.columns))
    # Why a rule could not be judged may tell of the real data, such as how small it is.
    problem = f"{rule.breach} {rule.diagnosis}" if rule.breach else "It could not be judged."
    for line in (
        problem,
        columns and f"Columns: {columns}",
        rule.advice and f"Advice: {rule.advice}",
    ):
        if line:
            yield fill(printable(line), 88, initial_indent="  ", subsequent_indent="  ")
