"""The signing key: made on first use, imported from an organisation, or given by a pipeline."""

import getpass
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import pkcs12

from gatekeeper.errors import InputError
from gatekeeper.system.clock import now
from gatekeeper.system.files import replace_file
from gatekeeper.trust.home import Home
from gatekeeper.trust.keys.trust_store import TrustStore
from gatekeeper.trust.keys.x509 import (
    RETIRED,
    common_name,
    is_current,
    is_pem,
    label,
    may_sign,
    read_certificates,
    to_pem,
)

LIFETIME = timedelta(days=5 * 365)
CURVES = (ec.SECP256R1, ec.SECP384R1, ec.SECP521R1)

PrivateKey = ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey


@dataclass(frozen=True, repr=False)
class SigningKey:
    private: PrivateKey
    chain: tuple[x509.Certificate, ...]
    passphrase: str | None = None  # what protects it on disk

    @property
    def certificate(self) -> x509.Certificate:
        return self.chain[0]

    def to_pem(self) -> str:
        protection: serialization.KeySerializationEncryption = serialization.NoEncryption()
        if self.passphrase:
            protection = serialization.BestAvailableEncryption(self.passphrase.encode())
        form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
        return self.private.private_bytes(*form, protection).decode() + to_pem(*self.chain)


def signing_key(home: Home) -> SigningKey:
    """The key in GATEKEEPER_KEY, else the home's. It is fit to sign with today."""
    if (given := _given_key()) is not None:
        content = given.encode() if is_pem(given.encode()) else _file_named_by(given)
        key = _open(content, "GATEKEEPER_KEY")
    else:
        _make_on_first_use(home)
        key = _open(home.key_file.read_bytes(), str(home.key_file))
    with home.locked():
        _adopt(home, key)
    return key


def exported(home: Home) -> str:
    """What to hand to others, in PEM. It needs no passphrase, and may have expired."""
    is_stored = _given_key() is None and home.key_file.exists()
    chain = read_certificates(home.key_file) if is_stored else signing_key(home).chain
    store = TrustStore.of(home)
    earlier = [each for each in store.own if each != chain[0] and not store.is_withdrawn(each)]
    return to_pem(*chain) + (f"{RETIRED}\n{to_pem(*earlier)}" if earlier else "")


def current_name(home: Home) -> str | None:
    return common_name(read_certificates(home.key_file)[0]) if home.key_file.exists() else None


def has_passphrase(home: Home) -> bool:
    return home.key_file.exists() and b"BEGIN ENCRYPTED" in home.key_file.read_bytes()


def make_key(name: str | None = None, passphrase: str | None = None) -> SigningKey:
    """ECDSA P-256, which every PDF reader can verify, with a certificate that it signs itself."""
    login = os.environ.get("USER") or os.environ.get("USERNAME")
    name = name or (f"{login} (Gatekeeper)" if login else "Gatekeeper user")
    private, subject = ec.generate_private_key(ec.SECP256R1()), name_of(name)
    certificate = issue_certificate(subject, private.public_key(), subject, private)
    return SigningKey(private, (certificate,), passphrase)


def name_of(person: str) -> x509.Name:
    if len(person.encode()) > 64:
        raise InputError("A certificate's name holds at most 64 bytes. Give a shorter name.")
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, person)])


def issue_certificate(
    subject: x509.Name, public: ec.EllipticCurvePublicKey, issuer: x509.Name, signer: PrivateKey
) -> x509.Certificate:
    start = now() - timedelta(days=1)  # clocks differ
    signs_documents = x509.KeyUsage(True, True, *[False] * 7)  # digitalSignature, nonRepudiation
    return (
        x509.CertificateBuilder(issuer, subject, public, x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + LIFETIME)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(signs_documents, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(public), False)
        .sign(signer, hashes.SHA256())
    )


def read_key(path: Path, certificates: Sequence[x509.Certificate] = ()) -> SigningKey:
    return _open(path.read_bytes(), str(path), tuple(certificates))


def install(home: Home, key: SigningKey) -> None:
    """Sign with this key from now on. What earlier ones signed still verifies."""
    if _given_key() is not None:
        raise InputError("GATEKEEPER_KEY is set, and would override the new key. Unset it first.")
    with home.locked():
        _adopt(home, key)
        if home.key_file.exists():
            retired = home.folder / f"retired-{now():%Y%m%d}-{os.urandom(4).hex()}.pem"
            replace_file(retired, home.key_file.read_bytes())
        replace_file(home.key_file, key.to_pem())


def given_passphrase() -> str | None:
    return os.environ.get("GATEKEEPER_PASSPHRASE") or None


def _given_key() -> str | None:
    given = os.environ.get("GATEKEEPER_KEY")
    if given is not None and not given.strip():
        raise InputError(
            "GATEKEEPER_KEY is set, but empty, as when a pipeline lacks the secret. Give it the "
            "key, or unset it to use this home's."
        )
    return given


def _make_on_first_use(home: Home) -> None:
    with home.locked():
        if home.key_file.exists():
            return
        key = make_key(passphrase=given_passphrase())
        replace_file(home.key_file, key.to_pem())
    notice = f"Made a signing key for {label(key.certificate)} in {home.key_file}."
    print(notice, "Keep it safe with `gatekeeper keys backup`.", file=sys.stderr)


def _adopt(home: Home, key: SigningKey) -> None:
    store, certificate = TrustStore.of(home), key.certificate
    remedy = "Use `gatekeeper keys rotate` or `gatekeeper keys import`."
    if not is_current(certificate, now()):
        start, end = certificate.not_valid_before_utc, certificate.not_valid_after_utc
        span = f"from {start:%Y-%m-%d} to {end:%Y-%m-%d}"
        raise InputError(f"The certificate of {label(certificate)} is valid only {span}. {remedy}")
    if store.is_withdrawn(certificate):
        raise InputError(f"Trust in the key of {label(certificate)} was withdrawn. {remedy}")
    if certificate not in store.own:
        home.save(store.settings, own=(*store.settings.own, to_pem(certificate)))


def _file_named_by(variable: str) -> bytes:
    try:
        return Path(variable).expanduser().read_bytes()
    except OSError:
        # The value may be a mangled key, so it is never quoted.
        raise InputError("GATEKEEPER_KEY: is neither PEM text nor a readable file.") from None


def _open(content: bytes, where: str, extra: tuple[x509.Certificate, ...] = ()) -> SigningKey:
    for passphrase in (None, given_passphrase()):
        if key := _unlocked(content, where, extra, passphrase):
            return key
    asks = not given_passphrase() and sys.stdin.isatty()
    if asks and (key := _unlocked(content, where, extra, _ask(where))):
        return key
    raise InputError(
        f"{where}: is no key in PKCS#12, or in PEM as plain text (not UTF-16), or its passphrase "
        "is wrong or missing. Give the passphrase in GATEKEEPER_PASSPHRASE."
    )


@cache
def _ask(where: str) -> str:
    return getpass.getpass(f"Passphrase for {where}: ")


@cache  # unlocking is slow by design
def _unlocked(
    content: bytes, where: str, extra: tuple[x509.Certificate, ...], passphrase: str | None
) -> SigningKey | None:
    password = passphrase.encode() if passphrase else None
    try:
        if is_pem(content):
            private: object = serialization.load_pem_private_key(content, password)
            has_certificates = b"BEGIN CERTIFICATE" in content
            found = x509.load_pem_x509_certificates(content) if has_certificates else []
        else:
            private, first, others = pkcs12.load_key_and_certificates(content, password)
            found = [first, *others] if first else others
    except (ValueError, TypeError, UnsupportedAlgorithm):
        return None
    usable = _usable(private, where)
    return SigningKey(usable, _chain_of(usable, [*extra, *found], where), passphrase)


def _usable(private: object, where: str) -> PrivateKey:
    if isinstance(private, rsa.RSAPrivateKey) and private.key_size >= 2048:
        return private
    if isinstance(private, ec.EllipticCurvePrivateKey) and isinstance(private.curve, CURVES):
        return private
    raise InputError(
        f"{where}: needs a key of ECDSA P-256, P-384 or P-521, or RSA of 2048 bits up."
    )


def _chain_of(
    private: PrivateKey, found: Sequence[x509.Certificate], where: str
) -> tuple[x509.Certificate, ...]:
    own = next((each for each in found if each.public_key() == private.public_key()), None)
    if own is None:
        raise InputError(f"{where}: comes without the certificate of its key. Add it.")
    if not may_sign(own):
        raise InputError(f"{where}: its certificate lacks the key usage nonRepudiation.")
    return (own, *dict.fromkeys(e for e in found if e.public_key() != own.public_key()))
