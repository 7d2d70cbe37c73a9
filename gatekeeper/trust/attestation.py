"""An in-toto statement in a DSSE envelope, which binds the release's files to `result.json`."""

import hashlib
import json
from typing import Any

from cryptography.x509 import Certificate
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import Error
from securesystemslib.signer import CryptoSigner, SSlibKey

from gatekeeper.model.record import RESULT, Record
from gatekeeper.trust.keys.signing_key import SigningKey

PAYLOAD_TYPE = "application/vnd.in-toto+json"


def attest(record: Record, result: bytes, key: SigningKey) -> bytes:
    envelope = Envelope(json.dumps(_statement(record, result)).encode(), PAYLOAD_TYPE, {})
    envelope.sign(CryptoSigner(key.private))
    return _text(envelope)


def attests(attestation: bytes, record: Record, result: bytes, signer: Certificate) -> bool:
    try:
        envelope = Envelope.from_dict(json.loads(attestation))
        envelope.verify([SSlibKey.from_crypto(signer.public_key())], threshold=1)
        subjects = json.loads(envelope.payload)["subject"]
    except (Error, ValueError, LookupError, TypeError, AttributeError):
        return False
    is_statement = envelope.payload_type == PAYLOAD_TYPE and _text(envelope) == attestation
    return is_statement and bool(subjects == _statement(record, result)["subject"])


def _statement(record: Record, result: bytes) -> dict[str, Any]:
    digests = [(file.name, file.sha256) for file in record.files]
    digests.append((RESULT, hashlib.sha256(result).hexdigest()))
    return {
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{"name": name, "digest": {"sha256": sha256}} for name, sha256 in digests],
        "predicateType": "urn:synthetic-data-gatekeeper:result:1",
        "predicate": {
            "kind": record.kind,
            "verdict": record.verdict,
            "created": record.created.isoformat(),
            "policy": {"name": record.policy.name, "digest": {"sha256": record.policy.sha256}},
            "approvalsRequired": record.roles,
        },
    }


def _text(envelope: Envelope) -> bytes:
    return json.dumps(envelope.to_dict(), indent=2, sort_keys=True).encode() + b"\n"
