"""Undo a slip with a signed entry. The slip stays in the ledger, and in the release's history."""

from gatekeeper.errors import InputError
from gatekeeper.trust.home import Home
from gatekeeper.trust.keys.signing_key import signing_key
from gatekeeper.trust.keys.x509 import label
from gatekeeper.trust.ledger.chain import Ledger, append
from gatekeeper.trust.ledger.entries import Event, Kind, Slip
from gatekeeper.trust.ledger.facts import Facts


def correct(home: Home, slip: Slip, subject: str, reason: str) -> Event:
    """`subject` is a `release_id`, its start, or an entry's number. The clock needs none."""
    facts = Facts(Ledger.open(home))
    fields = {Slip.FAILURE: _failure, Slip.REAL_DATA: _real_data, Slip.CLOCK: _clock}[slip]
    event, key = fields(facts, subject), signing_key(home)
    signed = {"corrects": slip, "by": label(key.certificate), "reason": reason}
    event = event.model_copy(update=signed)
    append(home, key, event)
    return event


def _failure(facts: Facts, subject: str) -> Event:
    release, name = facts.release_named(subject)
    known = facts.about(release)
    if not any((*known.failures({}), *known.rejections())):
        others = " ".join(f"{each.finding} {each.advice}" for each in known.objections({}))
        raise InputError(
            f"The release has no privacy failure or rejection to lift. {others}".strip()
        )
    return Event(kind=Kind.CORRECTION, name=name, releases=(release, *known.identical - {release}))


def _real_data(facts: Facts, subject: str) -> Event:
    """Only the whole of what was once given as real, never a release that holds a part of it."""
    if entry := facts.entry_numbered(subject):
        digests, releases = set(entry.source), set()
    else:
        known = facts.about(subject if len(subject) == 64 else facts.release_named(subject)[0])
        digests, releases = known.digests, known.identical
    denied = {d for _, data in facts.real if digests & set(data.digests) for d in data.digests}
    if not denied:
        raise InputError(
            "The ledger does not hold that file as real data. Give the very file that was given "
            "as a source or a holdout, or the number of the entry whose source it was."
        )
    return Event(kind=Kind.CORRECTION, releases=(*sorted(releases),), source=(*sorted(denied),))


def _clock(facts: Facts, subject: str) -> Event:
    if facts.ledger.entry_ahead_of_clock() is None:
        raise InputError("No entry of the ledger is later than the clock, so none is corrected.")
    return Event(kind=Kind.CORRECTION)
