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
    # What to do about the ledger's objections is the custodian's affair.
    objected = {objection.id for objection in disclosed.objections}
    entries = [
        "\n".join(_entry(rule, "" if rule.id in objected else rule.advice)) for rule in rules
    ] or ["No rule was breached."]
    return "\n\n".join(["\n".join(map(printable, head)), *entries, fill(_CLOSING, 88)]) + "\n"


def _entry(rule: ShownRule, advice: str) -> Iterator[str]:
    yield printable(f"{OUTCOMES[rule.outcome]}: {rule.title} ({rule.group} rule '{rule.id}')")
    # Sorted, since the order of the columns is itself a score.
    columns = ", ".join(sorted(rule.columns))
    for line in (
        # Why a rule could not be judged may tell of the real data, such as how small it is.
        rule.breach or "It could not be judged.",
        rule.diagnosis and f"Likely cause: {rule.diagnosis}",
        columns and f"Columns: {columns}",
        advice and f"What to change: {advice}",
    ):
        if line:
            yield fill(printable(line), 88, initial_indent="  ", subsequent_indent="  ")
