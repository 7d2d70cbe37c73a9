"""Decisions that are signed into the dossier's PDF."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gatekeeper.errors import InputError, UntrustedError
from gatekeeper.system.clock import now
from gatekeeper.system.files import replacing
from gatekeeper.trust.approvals.sign_offs import Answer, event_of, sign_off_in
from gatekeeper.trust.home import Home
from gatekeeper.trust.keys.signing_key import SigningKey, signing_key
from gatekeeper.trust.keys.x509 import label
from gatekeeper.trust.ledger.chain import append
from gatekeeper.trust.pdf.documents import SignedDocument, key_conflict, objection_to
from gatekeeper.trust.pdf.signatures import read_signed
from gatekeeper.trust.pdf.signing import countersign_pdf
from gatekeeper.trust.status import Status
from gatekeeper.trust.verifying import Verified

PATIENCE = 10  # seconds to wait for another signer, who holds the lock for one write


def key_for(role: str, verified: Verified, answer: Answer) -> SigningKey:
    """This home's key, if it may sign as `role` now. Asked before anything is written."""
    document = verified.document
    verified.require_role(role)
    if answer is Answer.APPROVED:
        verified.require(Status.AWAITING, Status.CLEARED, to="approved")
    else:
        verified.require(Status.AWAITING, Status.CLEARED, Status.REJECTED, to="rejected")
    if role in document.signers:
        raise InputError(
            f"{document.path}: is already signed as '{role}'. To decide again, sign a copy from "
            "before that, or ask the custodian for a page from `gatekeeper request`."
        )
    key = signing_key(Home.current())
    objection = objection_to(document, role, key.chain, verified.store, now())
    if answer is Answer.APPROVED:
        filled = {r: each.chain[0] for r, each in verified.tally.approvals.items() if r != role}
        objection = objection or key_conflict(key.certificate, (), filled)
    if objection:
        raise UntrustedError(
            f"You cannot sign as '{role}': you are {label(key.certificate)}, {objection}. Before "
            "the check, the custodian names each role's certificates with `gatekeeper keys trust`."
        )
    return key


def countersign(
    document: SignedDocument, key: SigningKey, role: str, reason: str, stamp: bytes
) -> bool:
    """Replace the PDF by itself and one more signature. False if it has changed meanwhile."""
    path = document.path.resolve()
    pdf = countersign_pdf(document.pdf, key, role, reason, stamp).pdf
    event = event_of(document, sign_off_in(read_signed(pdf, path).countersignatures[-1]))
    with _locked(path):
        if path.read_bytes() != document.pdf:
            return False
        with replacing(path, pdf, path.stat().st_mode):
            pass
    try:
        append(Home.current(), key, event)
    except (InputError, UntrustedError) as cause:
        raise type(cause)(
            f"{path}: is signed, but your ledger did not take the entry: {cause} Once that is "
            "mended, enter it with `gatekeeper ledger import`."
        ) from None
    return True


@contextmanager
def _locked(pdf: Path) -> Iterator[None]:
    """A file beside it, since signers have separate homes and may share only a network drive."""
    lock, deadline = pdf.with_name(f"{pdf.name}.lock"), time.monotonic() + PATIENCE
    while not _made(lock):
        if time.monotonic() > deadline:
            raise InputError(
                f"{pdf}: was not signed, since someone else is signing it. If no one is, a run "
                f"was killed: delete {lock.name} beside it, and try again."
            )
        time.sleep(0.05)
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


def _made(lock: Path) -> bool:
    try:
        lock.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True
