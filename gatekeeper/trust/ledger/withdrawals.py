"""Take a release back, and tell its recipients with a signed list."""

from pathlib import Path

from gatekeeper.errors import InputError
from gatekeeper.system.files import write_new
from gatekeeper.trust.home import Home
from gatekeeper.trust.keys.envelopes import open_envelope, sign_envelope
from gatekeeper.trust.keys.signing_key import signing_key
from gatekeeper.trust.keys.trust_store import TrustStore
from gatekeeper.trust.ledger.chain import Ledger, append
from gatekeeper.trust.ledger.entries import Event, Kind
from gatekeeper.trust.status import Withdrawals, withdrawals_in

KIND = "list of withdrawals"


def withdraw(home: Home, release: str, reason: str) -> Event:
    """`release` is a `release_id`, or its start. Every dossier of that release falls with it."""
    known = {
        each: entry.name
        for entry in Ledger.open(home).entries
        for each in entry.releases
        if each.startswith(release.lower())
    }
    if len(release) < 8 or len(known) != 1:
        raise InputError(f"The ledger knows no release {release}. See `gatekeeper ledger list`.")
    ((whole, name),) = known.items()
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
