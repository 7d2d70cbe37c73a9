"""A signed exception to one rule, for one release under one policy, until a date."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from pathlib import Path

from gatekeeper.errors import InputError, UntrustedError, near_miss
from gatekeeper.model.record import FileDigest, PolicyRecord, Record, Stored
from gatekeeper.policy.decide import Waiver
from gatekeeper.policy.model import Policy
from gatekeeper.system.clock import now
from gatekeeper.system.files import require_new, write_new
from gatekeeper.trust.home import Home
from gatekeeper.trust.keys.envelopes import open_envelope, sign_envelope
from gatekeeper.trust.keys.signing_key import signing_key
from gatekeeper.trust.keys.trust_store import WAIVERS, TrustStore
from gatekeeper.trust.keys.x509 import label
from gatekeeper.trust.ledger.chain import append
from gatekeeper.trust.ledger.entries import Kind, event_about
from gatekeeper.trust.ledger.releases import release_id


class Terms(Stored):
    rule: str
    release: str  # its `release_id`
    policy: str  # its SHA-256
    reason: str
    expires: date
    signed: datetime


def write_waiver(record: Record, rule: str, reason: str, expires: date, path: Path) -> None:
    """For the release and the policy of a verified dossier."""
    require_new(path)
    _require_waivable(rule, record.policy)
    home = Home.current()
    key = signing_key(home)
    event = event_about(record, Kind.WAIVER, by=label(key.certificate), rule=rule, reason=reason)
    terms = Terms(
        rule=rule,
        release=event.releases[0],
        policy=record.policy.sha256,
        reason=reason,
        expires=expires,
        signed=now(),
    )
    append(home, key, event.model_copy(update={"expires": expires}))
    write_new(path, sign_envelope(key, "waiver", terms))


def load_waivers(
    paths: Iterable[Path], release: Sequence[FileDigest], policy: PolicyRecord, time: datetime
) -> list[Waiver]:
    """A waiver that does not hold is an error, never passed over."""
    store = TrustStore.of(Home.current())
    return [_load(path, release, policy, time, store) for path in paths]


def _load(
    path: Path,
    release: Sequence[FileDigest],
    policy: PolicyRecord,
    time: datetime,
    store: TrustStore,
) -> Waiver:
    terms, chain = open_envelope(path, "waiver", Terms)
    officers = [each for role in (WAIVERS, *policy.roles) for each in store.granted(role)]
    if objection := store.objection([*store.custodians, *officers], chain, time):
        raise UntrustedError(
            f"{path}: is signed by {label(chain[0])}, {objection}. To accept someone's waivers, "
            f"run `gatekeeper keys trust CERT --role {WAIVERS}`."
        )
    if terms.release != release_id(release):
        raise UntrustedError(f"{path}: is a waiver for another release.")
    if terms.policy != policy.sha256:
        raise UntrustedError(f"{path}: is a waiver for another policy, or an earlier form of it.")
    if terms.expires < time.date():
        raise InputError(f"{path}: expired on {terms.expires}. Ask for a new waiver.")
    _require_waivable(terms.rule, policy)
    return Waiver(terms.rule, terms.reason, terms.expires, label(chain[0]))


def _require_waivable(rule: str, policy: PolicyRecord) -> None:
    rules = Policy.model_validate(policy.resolved).rules
    if rule not in rules:
        raise InputError(
            f"The policy '{policy.name}' has no rule '{rule}'. {near_miss(rule, rules)}"
        )
    if not rules[rule].waivable:
        raise InputError(f"The policy '{policy.name}' allows no waiver of the rule '{rule}'.")
