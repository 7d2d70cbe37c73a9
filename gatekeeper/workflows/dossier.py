"""From a record to a signed dossier: render, sign, attest, enter in the ledger, publish."""

import hashlib
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from gatekeeper.data.dataset import Dataset
from gatekeeper.errors import InputError
from gatekeeper.model.document import Box, Document
from gatekeeper.model.record import ATTESTATION, REPORT, RESULT, Custody, Record, as_json
from gatekeeper.model.verdict import Verdict
from gatekeeper.report.formats.pdf_worker import start_rendering
from gatekeeper.system.files import staged
from gatekeeper.system.progress import step
from gatekeeper.trust.home import Home
from gatekeeper.trust.keys.signing_key import SigningKey, signing_key
from gatekeeper.trust.keys.trust_store import TrustStore
from gatekeeper.trust.keys.x509 import fingerprint, holder, to_pem
from gatekeeper.trust.ledger.chain import Ledger
from gatekeeper.trust.ledger.digests import keyed_digests
from gatekeeper.trust.ledger.recording import prepare_judgement

AnyRecord = TypeVar("AnyRecord", bound=Record)


def prepare_to_sign(roles: Iterable[str] = ()) -> None:
    """Call before long work: it unlocks the key, and refuses a bad key, ledger or clock."""
    home = Home.current()
    signing_key(home)
    Ledger.open(home).require_clock()
    for role, certificates in _approvers(home, roles).items():
        if not certificates:
            print(
                f"No certificate is trusted for the role '{role}', so it can decide on this dossier"
                " only in a browser: see `gatekeeper request`. For it to sign the PDF, run"
                f" `gatekeeper keys trust CERT --role '{role}'` and check again.",
                file=sys.stderr,
            )


def enter(
    record: AnyRecord,
    folder: Path | None,
    *,
    real: Dataset,
    holdout: Dataset | None,
    compared: Sequence[Dataset] = (),
    template: str = "dossier.html",
    templates: Path | None = None,
    details: Mapping[str, object] | None = None,
) -> AnyRecord:
    """Enter a record in the ledger and, given a folder, write its dossier there.

    `compared` are the releases that it judged, and `details` more fields of the entry.
    Returns the record as it was signed. No dossier appears without its entry.
    """
    prepare_entry = partial(prepare_judgement, record, real, holdout, compared, **details or {})
    if folder is None:
        prepare_entry()()
        return record
    home = Home.current()
    key = signing_key(home)
    record = record.model_copy(update={"custody": _custody(home, key, record, real, holdout)})
    with step("Writing the dossier"):
        _write_dossier(record, prepare_entry, folder, key, template, templates)
    return record


def _write_dossier(
    record: Record,
    prepare_entry: Callable[[], Callable[..., None]],
    folder: Path,
    key: SigningKey,
    template: str,
    templates: Path | None,
) -> None:
    result = as_json(record)
    collect = start_rendering(record, template, templates, result)
    # All that needs no PDF is done while the pages are laid out.
    from gatekeeper.trust.attestation import attest
    from gatekeeper.trust.pdf.signing import sign_as_custodian

    add_entry, attestation = prepare_entry(), attest(record, result, key)
    document = collect()
    signed = sign_as_custodian(document.pdf, key, _fields(record, document))
    files = {REPORT: signed.pdf, RESULT: result, ATTESTATION: attestation}
    with staged(folder) as draft:
        draft.mkdir()
        for name, content in files.items():
            (draft / name).write_bytes(content)
        add_entry(dossier=hashlib.sha256(result).hexdigest(), signature=signed.digest)


def _custody(
    home: Home, key: SigningKey, record: Record, real: Dataset, holdout: Dataset | None
) -> Custody:
    secret = home.settings().secret.encode()
    return Custody(
        signer=holder(key.certificate),
        fingerprint=fingerprint(key.certificate),
        source_digest=keyed_digests(secret, real)[0],
        holdout_digest=next(iter(keyed_digests(secret, holdout)), None),
        ledger_head=Ledger.open(home).heads[-1],
        approvers=_approvers(home, record.roles),
    )


def _approvers(home: Home, roles: Iterable[str]) -> dict[str, tuple[str, ...]]:
    store = TrustStore.of(home)
    return {
        role: tuple(
            to_pem(certificate)
            for certificate in store.granted(role)
            if certificate not in store.own and not store.is_withdrawn(certificate)
        )
        for role in roles
    }


def _fields(record: Record, document: Document) -> dict[str, Box | None]:
    boxes = {role: document.signature_boxes.get(role) for role in record.roles}
    missing = [role for role, box in boxes.items() if box is None]
    if missing and record.verdict is Verdict.PASS:
        raise InputError(f"The template has no box for the signature of '{missing[0]}'. Add one.")
    return boxes
