"""A ledger's entries in words."""

from gatekeeper.model.guarantee import budget_text
from gatekeeper.model.record import Objection, PastEvent
from gatekeeper.model.verdict import Verdict
from gatekeeper.trust.ledger.entries import JUDGING, Entry, Event, JudgedRelease, Kind, Slip

_CORRECTED = {
    Slip.FAILURE: "earlier failures and rejections lifted",
    Slip.REAL_DATA: "declared not to be real data",
    Slip.CLOCK: "earlier times declared wrong",
}
_LIFT = "If that was a slip, lift it with `gatekeeper ledger correct RELEASE --reason TEXT`."


def describe(event: Event) -> str:
    """A line of `ledger list`."""
    judges, guarantee = event.kind in JUDGING, event.guarantee
    parts = (
        f"{event.kind:<11}",
        event.name,
        f"[{event.releases[0][:16]}]" if len(event.releases) == 1 else None,
        "people set aside as a holdout" if event.kind is Kind.SPLIT else None,
        f"with {budget_text(guarantee)}" if guarantee else None,
        f"{event.verdict} under '{event.policy}'" if judges else None,
        "(no dossier)" if judges and not event.dossier else None,
        *_details(event),
    )
    return " ".join(filter(None, parts))


def past_event(entry: Entry, judged: JudgedRelease | None, is_variant: bool) -> PastEvent:
    """A line of a release's history. A variant is a file that shares only some of its rows."""
    failed = judged.failed if judged else ()
    if failed:
        summary = f"Failed on privacy ({', '.join(failed)}) under '{entry.policy}'"
    elif entry.kind is Kind.CHECK:
        holdout = "with" if entry.holdout else "without"
        summary = f"Checked {holdout} a holdout under '{entry.policy}': {entry.verdict}"
    else:
        title = "Compared with others" if entry.kind is Kind.COMPARE else entry.kind.capitalize()
        summary = " ".join(filter(None, (title, *_details(entry))))
    if is_variant:
        summary += " (a file that shares rows with this one)"
    did_not_pass = entry.kind is Kind.CHECK and entry.verdict is not Verdict.PASS
    overrules = entry.kind in (Kind.REJECTION, Kind.WITHDRAWAL, Kind.CORRECTION)
    adverse = bool(failed) or did_not_pass or overrules
    return PastEvent(
        entry=entry.number, time=entry.time, kind=entry.kind, summary=summary, adverse=adverse
    )


def known_real(entry: Entry) -> Objection:
    return Objection(
        id="known-real",
        title="Records known to be real",
        finding=f"It holds records that were entered as real data {_on(entry)}.",
        advice="Check which file is which. If a synthetic file was once given as real data, undo "
        "that with `gatekeeper ledger correct FILE --not-real --reason TEXT`.",
    )


def withdrawn(entry: Entry) -> Objection:
    return Objection(
        id="withdrawn",
        title="Withdrawn",
        finding=f"These records were withdrawn {_on(entry)}.",
        advice="A withdrawal is for good. Make a new release.",
    )


def rejected(entry: Entry) -> Objection:
    return Objection(
        id="rejected",
        title="Rejected before",
        finding=f"An approver rejected these records {_on(entry)}.",
        advice=f"A rejection stands however the release is checked again. {_LIFT}",
    )


def earlier_failure(entry: Entry) -> Objection:
    grounds, rule = "on privacy", "A privacy failure stands however the release is checked again."
    if entry.format == 1:
        grounds, rule = "a check", "That old entry does not say on which rule, so it stands."
    return Objection(
        id="earlier-failure",
        title="Failed before",
        finding=f"These records failed {grounds} {_on(entry)}.",
        advice=f"{rule} {_LIFT}",
    )


def earlier_release(certificate: Entry) -> Objection:
    return Objection(
        id="earlier-releases",
        title="Earlier releases",
        finding=f"Another release of these people was certified {_on(certificate)}, and this "
        "check did not attack the two together.",
        advice="Check the release again.",
    )


def not_found(certificate: Entry) -> str:
    return (
        f"The release '{certificate.name}' [{certificate.releases[0][:16]}], certified "
        f"{_on(certificate)}, is no longer where it was checked. Give it with --alongside."
    )


def _on(entry: Entry) -> str:
    return f"on {entry.time:%Y-%m-%d} (ledger entry {entry.number})"


def _details(event: Event) -> tuple[str | None, ...]:
    return (
        event.corrects and f"({_CORRECTED[event.corrects]})",
        event.rule and f"of the rule '{event.rule}'",
        event.role and f"as '{event.role}'",
        event.by and f"by {event.by}",
        event.reason and f'"{event.reason}"',
    )
