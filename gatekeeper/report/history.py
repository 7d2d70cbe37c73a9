"""What the ledger knew of a release, in words for page one, the terminal and the summaries."""

from dataclasses import dataclass

from gatekeeper.model.guarantee import Guarantee, PrivacySpent, exactly
from gatekeeper.model.record import Record
from gatekeeper.report.wording import counted, day, shortened

_MOST_EVENTS = 3


@dataclass(frozen=True)
class ReleaseHistory:
    record: Record
    other_releases: int | None  # that were tried against this source

    @property
    def adverse(self) -> list[str]:
        """The last failures, rejections, withdrawals and corrections, oldest first."""
        events = [event for event in self.record.history if event.adverse]
        told = [f"{day(e.time)}: {shortened(e.summary, 200).rstrip('.')}." for e in events]
        if earlier := told[:-_MOST_EVENTS]:
            return [*told[-_MOST_EVENTS:], f"The ledger has {len(earlier)} more before these."]
        return told

    @property
    def attempts(self) -> str:
        checks = sum(event.kind in ("check", "compare") for event in self.record.history)
        sentences = (
            checks and f"Earlier checks of this release: {checks:,}.",
            self.other_releases
            and f"Other releases tried on this source: {self.other_releases:,}.",
        )
        return " ".join(map(str, filter(None, sentences)))

    @property
    def earlier_releases(self) -> str:
        found, missing = len(self.record.alongside), self.record.missing_releases
        sentences = (
            found
            and f"Attacked together with {counted(found, 'earlier release')} of these people.",
            missing and f"{counted(missing, 'earlier release')} could not be found.",
        )
        return " ".join(map(str, filter(None, sentences)))

    @property
    def guarantee(self) -> str:
        return guarantee_statement(self.record.guarantee, self.record.privacy_spent)


def guarantee_statement(given: Guarantee | None, spent: PrivacySpent | None) -> str:
    """What NIST SP 800-226 asks a publisher to state, for the dossier and the certificate."""
    total = spent and (
        f"By the day of the check, {counted(spent.runs, 'run')} on these people had spent"
        f" {_budget(spent)} in all."
    )
    if given is None:
        return f"This release has none. {total}" if total else ""
    sentences = (
        f"Differential privacy with {_budget(given)}, for adding or removing one {given.unit}, by"
        f" {given.mechanism}.",
        given.domain,
        given.public and f"Taken as public: {'; '.join(shortened(p, 200) for p in given.public)}.",
        total,
        "The check read the real data, so its verdict and figures lie outside the guarantee.",
    )
    return " ".join(map(str, filter(None, sentences)))


def _budget(budget: Guarantee | PrivacySpent) -> str:
    return f"ε = {exactly(budget.epsilon)} and δ = {exactly(budget.delta)}"
