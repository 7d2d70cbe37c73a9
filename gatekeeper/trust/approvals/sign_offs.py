"""What approvers decided, by any route, and which of their approvals count."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from gatekeeper.model.record import Record
from gatekeeper.trust.keys.trust_store import TrustStore
from gatekeeper.trust.keys.x509 import Chain, chain_from_pem, label, to_pem
from gatekeeper.trust.ledger.chain import Ledger
from gatekeeper.trust.ledger.entries import Entry, Event, Kind, event_about
from gatekeeper.trust.pdf.documents import SignedDocument, key_conflict, named_for
from gatekeeper.trust.pdf.signatures import Signature

# Someone who has only a PDF reader types the reason. The last approval is Acrobat's own wording.
_APPROVAL = re.compile(
    r"approved(:.*|[.!]?)|I (approve|am approving)( this (document|dossier|release))?[.!]?",
    re.IGNORECASE | re.DOTALL,
)
_REFUSAL = re.compile(r"reject|refus|declin|denied|disapprov|(not|n['’]t)\s+(be\s+)?approv", re.I)


class Answer(StrEnum):
    """A reason that Gatekeeper writes starts with one of these, and a colon."""

    APPROVED = "Approved"
    REJECTED = "Rejected"


@dataclass(frozen=True)
class SignOff:
    role: str
    chain: Chain
    time: datetime  # by the signer's own clock
    reason: str
    digest: str  # of what was signed

    @property
    def answer(self) -> Answer | None:
        """None for a signature that says neither."""
        if not self.reason.startswith(f"{Answer.APPROVED}:") and _REFUSAL.search(self.reason):
            return Answer.REJECTED
        return Answer.APPROVED if _APPROVAL.fullmatch(self.reason.strip()) else None

    def entered_after(self, about: Event, decision_file: str | None = None) -> Event:
        """As an event that names the same release and dossier as `about`."""
        assert self.answer is not None
        shared = (
            "name",
            "releases",
            "verdict",
            "policy",
            "policy_sha256",
            "particulars",
            "dossier",
        )
        return Event(
            **{name: getattr(about, name) for name in shared},
            kind=Kind.APPROVAL if self.answer is Answer.APPROVED else Kind.REJECTION,
            signature=self.digest,
            by=label(self.chain[0]),
            role=self.role,
            reason=self.reason,
            approver=to_pem(*self.chain),
            signed=self.time,
            decision_file=decision_file,
        )


@dataclass(frozen=True)
class Tally:
    approvals: Mapping[str, SignOff]  # by role
    uncounted: Sequence[tuple[SignOff, str]]  # each with why, as a sentence
    missing: Sequence[str]

    def explanations(self) -> Iterator[str]:
        for each, why in self.uncounted:
            yield f"The signature of {label(each.chain[0])} as '{each.role}' is not counted. {why}"


def sign_off_in(signature: Signature) -> SignOff:
    return SignOff(
        signature.field, signature.chain, signature.time, signature.reason, signature.digest
    )


def sign_offs_in(document: SignedDocument) -> list[SignOff]:
    return [sign_off_in(signature) for signature in document.countersignatures]


def event_of(document: SignedDocument, sign_off: SignOff) -> Event:
    check = event_about(document.record, Kind.CHECK, dossier=document.dossier)
    return sign_off.entered_after(check)


def entered_approvals(ledger: Ledger, dossier: str) -> Iterator[tuple[Entry, SignOff]]:
    """Entries of format 1 name no certificate, and took any signature for an approval."""
    for entry in ledger.entries:
        if (entry.kind, entry.dossier) == (Kind.APPROVAL, dossier) and entry.approver:
            assert entry.role and entry.signed and entry.reason and entry.signature  # noqa: PT018
            chain = chain_from_pem(entry.approver)
            yield entry, SignOff(entry.role, chain, entry.signed, entry.reason, entry.signature)


def tally(document: SignedDocument, store: TrustStore, ledger: Ledger) -> Tally:
    """The ledger's approvals come first, so that every copy of a dossier gives the same count."""
    approvals: dict[str, SignOff] = {}
    uncounted = []
    for sign_off, doubt in _candidates(document, store, ledger):
        others = {role: each.chain[0] for role, each in approvals.items() if role != sign_off.role}
        conflict = key_conflict(sign_off.chain[0], [document.custodian.chain[0]], others)
        if objection := doubt or conflict:
            uncounted.append((sign_off, f"It is by someone {objection}."))
        elif sign_off.answer is Answer.APPROVED:
            approvals.setdefault(sign_off.role, sign_off)
        else:
            advice = 'Only a reason of "Approved", or one that starts "Approved:", approves.'
            uncounted.append((sign_off, f"It does not say that it approves. {advice}"))
    missing = [role for role in document.record.roles if role not in approvals]
    return Tally(approvals, uncounted, missing)


def _candidates(
    document: SignedDocument, store: TrustStore, ledger: Ledger
) -> Iterator[tuple[SignOff, str | None]]:
    """Trust may have been withdrawn since an entry was made. The PDF's signers are checked."""
    if not isinstance(document.record, Record):
        return
    in_pdf = {each.digest: each for each in sign_offs_in(document)}
    for entry, sign_off in entered_approvals(ledger, document.dossier):
        if in_pdf.pop(sign_off.digest, None):
            yield sign_off, None
            continue
        anchors = [*named_for(document, sign_off.role), *store.granted(sign_off.role)]
        # A browser's key may be trusted only days after it signed.
        time = entry.time if entry.decision_file else sign_off.time
        yield sign_off, store.objection(anchors, sign_off.chain, time, proven=entry.time)
    yield from ((each, None) for each in in_pdf.values() if each.answer is not Answer.REJECTED)
