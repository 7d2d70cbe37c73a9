"""Take a release back, and tell its recipients with a signed list."""

from pathlib import Path

from gatekeeper.system.files import write_new
from gatekeeper.trust.home import Home
from gatekeeper.trust.keys.envelopes import open_envelope, sign_envelope
from gatekeeper.trust.keys.signing_key import signing_key
from gatekeeper.trust.keys.trust_store import TrustStore
from gatekeeper.trust.ledger.chain import Ledger, append
from gatekeeper.trust.ledger.entries import Event, Kind
from gatekeeper.trust.ledger.facts import Facts
from gatekeeper.trust.status import Withdrawals, withdrawals_in

KIND = "list of withdrawals"


def withdraw(home: Home, release: str, reason: str) -> Event:
    """`release` is as for `Facts.release_named`. Every dossier of its rows falls with it."""
    whole, name = Facts(Ledger.open(home)).release_named(release)
    event = Event(kind=Kind.WITHDRAWAL, name=name, releases=(whole,), reason=reason)
    append(home, signing_key(home), event)
    return event


def write_withdrawals(home: Home, path: Path) -> Withdrawals:
    withdrawals = withdrawals_in(Ledger.open(home))
    write_new(path, sign_envelope(signing_key(home), KIND, withdrawals))
    return withdrawals


def read_withdrawals(path: Path, store: TrustStore) -> Withdrawals:
    withdrawals, chain = open_envelope(path, KIND, Withdrawals)
    store.require_custodian(path, chain, withdrawals.issued)
    return withdrawals
