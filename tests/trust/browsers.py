"""An approver at the approval page, and the files that the page saves, made without a browser."""

import json
from base64 import b64encode

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature

from gatekeeper.trust.keys.envelopes import signed_bytes

PASSPHRASE = "four quite ordinary wörds"


def saved(page, button, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def fill_in_key(page, name, repeated=PASSPHRASE):
    page.get_by_label("This is my first time").check()
    page.get_by_label("Your name").fill(name)
    page.get_by_label("Choose a passphrase").fill(PASSPHRASE)
    page.get_by_label("Type it again").fill(repeated)


def make_key(page, name, folder):
    fill_in_key(page, name)
    return saved(page, "Make and save my key", folder)


def unlock(page, file, passphrase=PASSPHRASE):
    page.get_by_label("I have a key file").check()
    page.get_by_label("Your key file").set_input_files(file)
    page.get_by_label("Your passphrase").fill(passphrase)
    page.get_by_role("button", name="Unlock my key").click()


def choose(page, answer, reason):
    page.get_by_label(f"{answer} the release").check()
    page.get_by_label("Your reason").fill(reason)


def decide(page, answer, reason, folder):
    choose(page, answer, reason)
    return saved(page, "Sign and save my decision", folder)


def write_decision(path, key, dossier, role, decision="Approved", **more):
    """As docs/approvals.md describes the file."""
    form = serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    content = {
        "dossier": dossier,
        "role": role,
        "decision": decision,
        "reason": "I have read it",
        "signed": "2026-01-01T12:00:00Z",
        "name": "At a browser",
        "key": b64encode(key.private.public_key().public_bytes(*form)).decode(),
    } | more
    text = json.dumps(content, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    signature = key.private.sign(signed_bytes("decision", text), ec.ECDSA(hashes.SHA256()))
    halves = "".join(f"{half:064x}" for half in decode_dss_signature(signature))
    file = {"format": 1, "kind": "decision", "content": content, "signature": halves}
    path.write_text(json.dumps(file))
    return path
