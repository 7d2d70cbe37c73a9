"""Whose signatures count here, and for what."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Self

from cryptography.x509 import Certificate

from gatekeeper.errors import InputError, UntrustedError
from gatekeeper.trust.home import Distrust, Grant, Home, Settings
from gatekeeper.trust.keys.paths import NoPathError, path_to
from gatekeeper.trust.keys.x509 import (
    Chain,
    fingerprint,
    from_pem,
    holder,
    is_authority,
    is_current,
    key_id,
    label,
    may_sign,
    read_holders,
    to_pem,
)

# Two roles that no policy needs to name.
WAIVERS = "waivers"
TIMESTAMPS = "timestamps"


@dataclass(frozen=True)
class TrustStore:
    settings: Settings
    given: Sequence[Certificate] = ()  # trusted for this command alone

    @classmethod
    def of(cls, home: Home, files: Iterable[Path] = ()) -> Self:
        return cls(home.settings(), [each for file in files for each in read_holders(file)])

    @property
    def own(self) -> list[Certificate]:
        return [from_pem(pem) for pem in self.settings.own]

    @property
    def custodians(self) -> list[Certificate]:
        return [*self.own, *self.given, *self.granted(None)]

    def granted(self, role: str | None) -> list[Certificate]:
        return [from_pem(g.certificate) for g in self.settings.trusted if g.role == role]

    def is_withdrawn(self, certificate: Certificate, proven: datetime | None = None) -> bool:
        """A stolen key can claim any date, so only a `proven` one saves a signature."""
        return any(
            key_id(from_pem(distrust.certificate)) == key_id(certificate)
            and not (proven and distrust.since and proven < distrust.since)
            for distrust in self.settings.distrusted
        )

    def objection(
        self,
        anchors: Iterable[Certificate],
        chain: Chain,
        time: datetime,
        proven: datetime | None = None,
    ) -> str | None:
        """Why a signature made at `time` does not count, as the end of a sentence."""
        withdrawn = "from whose certificate trust was withdrawn"
        if self.is_withdrawn(chain[0], proven):
            return withdrawn
        if not is_current(chain[0], time):
            return f"whose certificate was not valid on {time:%Y-%m-%d}"
        if not may_sign(chain[0]):
            return "whose certificate is not made for signing"
        try:
            path = path_to(anchors, chain, time)
        except NoPathError as cause:
            return "whose certificate is not trusted for that" + (
                f" ({cause})" if cause.args else ""
            )
        return withdrawn if any(self.is_withdrawn(each, proven) for each in path) else None

    def require_custodian(
        self, where: Path, chain: Chain, time: datetime, proven: datetime | None = None
    ) -> None:
        if objection := self.objection(self.custodians, chain, time, proven):
            raise UntrustedError(
                f"{where}: is signed by {label(chain[0])}, {objection}. To trust a custodian, "
                "ask them for their certificate. Give it to --trust or `gatekeeper keys trust`."
            )

    def listing(self) -> Iterator[str]:
        for certificate in self.own:
            yield from self.describe(certificate, "your own")
        for grant in self.settings.trusted:
            yield from self.describe(from_pem(grant.certificate), grant.use)

    def describe(self, certificate: Certificate, use: str) -> Iterator[str]:
        notes = (
            use,
            "with everyone whom it certifies" if is_authority(certificate) else None,
            f"valid until {certificate.not_valid_after_utc:%Y-%m-%d}",
            "TRUST WITHDRAWN" if self.is_withdrawn(certificate) else None,
        )
        yield f"{holder(certificate)}: {', '.join(filter(None, notes))}"
        yield f"  SHA-256 {fingerprint(certificate)}"


def trust(home: Home, certificates: Sequence[Certificate], role: str | None) -> list[str]:
    """Returns what was granted, in words."""
    with home.locked():
        store = TrustStore.of(home)
        if withdrawn := next(filter(store.is_withdrawn, certificates), None):
            raise InputError(f"Trust in {label(withdrawn)} was withdrawn. Ask for a new key.")
        grants = [Grant(certificate=to_pem(each), role=role) for each in certificates]
        home.save(store.settings, trusted=tuple(dict.fromkeys([*store.settings.trusted, *grants])))
    return [line for g in grants for line in store.describe(from_pem(g.certificate), g.use)]


def distrust(home: Home, certificates: Sequence[Certificate], since: datetime | None) -> None:
    with home.locked():
        settings = home.settings()
        added = [Distrust(certificate=to_pem(each), since=since) for each in certificates]
        home.save(settings, distrusted=(*settings.distrusted, *added))


def find(home: Home, name: str) -> list[Certificate]:
    """The certificates in a file, or the known one whose fingerprint starts so."""
    if Path(name).is_file():
        return read_holders(Path(name))
    settings = home.settings()
    known = {from_pem(pem) for pem in (*settings.own, *(g.certificate for g in settings.trusted))}
    start = name.replace(":", "").replace(" ", "").lower()
    found = [each for each in known if fingerprint(each).startswith(start)]
    if len(start) < 8 or len(found) != 1:
        raise InputError(f"'{name}' is no file, nor a fingerprint that `gatekeeper keys` lists.")
    return found
