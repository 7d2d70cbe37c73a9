"""Issue the recipient's certificate for a release that is cleared."""

from pathlib import Path

from gatekeeper.data.io.locations import Location
from gatekeeper.errors import InputError
from gatekeeper.model.record import RuleRecord, Stored, as_json
from gatekeeper.model.verdict import Group, Outcome
from gatekeeper.report.formats.pdf import render_pdf
from gatekeeper.report.history import guarantee_statement
from gatekeeper.system.clock import now
from gatekeeper.system.files import require_new, require_outside, staged
from gatekeeper.trust.approvals.importing import import_countersignatures
from gatekeeper.trust.home import Home
from gatekeeper.trust.keys.signing_key import SigningKey, signing_key
from gatekeeper.trust.keys.x509 import fingerprint, holder
from gatekeeper.trust.ledger.chain import append
from gatekeeper.trust.ledger.entries import Kind, event_about
from gatekeeper.trust.pdf.signing import sign_as_custodian
from gatekeeper.trust.release_certificate import (
    Approval,
    PolicyName,
    ReleaseCertificate,
    RuleWarning,
)
from gatekeeper.trust.status import Status
from gatekeeper.trust.storage import parse
from gatekeeper.trust.verifying import Verified, verify


class _WordedRule(RuleRecord):
    breach: str = ""  # unlike `finding`, it holds no number
    columns: tuple[str, ...] = ()

    def as_warning(self) -> RuleWarning:
        """To name the columns of a warning on privacy would tell an attacker where to look."""
        columns = self.columns if self.group in (Group.FIDELITY, Group.UTILITY) else ()
        return RuleWarning(id=self.id, title=self.title, breach=self.breach, columns=columns)


class _WordedRules(Stored):
    """The part of result.json, in any format, that words a rule for the recipient."""

    rules: tuple[_WordedRule, ...] = ()


def certify(
    dossier: Path, path: Path, release: Location | None = None, templates: Path | None = None
) -> None:
    require_new(path)
    require_outside(path, [release])
    home, first = Home.current(), verify(dossier, release)
    record = first.check
    first.require_ours(to="certify it")
    key = signing_key(home)
    # No rejection or withdrawal may come between the status and the entry.
    with home.locked():
        import_countersignatures(first.document)
        verified = verify(dossier)
        if verified.document.dossier != first.document.dossier:
            raise InputError(f"{dossier}: was replaced meanwhile, so nothing was certified.")
        verified.require(Status.CLEARED, to="certified")
        content = _certificate(verified, key)
        guarantee = guarantee_statement(content.guarantee, content.privacy_spent)
        page = render_pdf(
            content, "certificate.html", templates, as_json(content), guarantee=guarantee
        )
        signed = sign_as_custodian(page.pdf, key, {})
        with staged(path) as draft:
            draft.write_bytes(signed.pdf)
            digests = {"dossier": content.dossier, "signature": signed.digest}
            append(home, key, event_about(record, Kind.CERTIFICATE, **digests))


def _certificate(verified: Verified, key: SigningKey) -> ReleaseCertificate:
    document, record = verified.document, verified.check
    policy, rules = record.policy, parse(_WordedRules, document.attachment, document.path).rules
    assert record.release is not None
    approvals = (
        Approval(
            role=each.role,
            name=holder(each.chain[0]),
            fingerprint=fingerprint(each.chain[0]),
            time=each.time,
        )
        for each in (verified.tally.approvals[role] for role in record.roles)
    )
    return ReleaseCertificate(
        created=now(),
        checked=record.created,
        release=record.release,
        particulars=record.particulars,
        policy=PolicyName(
            name=policy.name,
            sha256=policy.sha256,
            roles=policy.roles,
            is_loosened=bool(policy.loosened),
        ),
        waived=tuple(rule.id for rule in rules if rule.outcome is Outcome.WAIVED),
        warnings=tuple(rule.as_warning() for rule in rules if rule.outcome is Outcome.WARN),
        analyses=record.analyses,
        guarantee=record.guarantee,
        privacy_spent=record.privacy_spent if record.guarantee else None,
        approvals=tuple(approvals),
        dossier=document.dossier,
        signer=holder(key.certificate),
        fingerprint=fingerprint(key.certificate),
    )
