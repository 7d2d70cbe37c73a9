"""Does a trusted certificate vouch for a signer's? Authorities' paths follow RFC 5280, offline."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509 import Certificate, load_der_x509_certificate

from gatekeeper.trust.keys.x509 import Chain, holder, is_authority, is_current, key_id

if TYPE_CHECKING:
    from asn1crypto import x509 as asn1
    from pyhanko_certvalidator.authority import TrustAnchor


class NoPathError(Exception):
    """Its message, if it has one, says why no trusted authority vouches for the signer."""


def path_to(anchors: Iterable[Certificate], chain: Chain, moment: datetime) -> Chain:
    """From the signer to a trusted certificate, each valid at that moment."""
    trusted, signer = list(anchors), chain[0]
    if signer in trusted or any(_renews(chain, each, moment) for each in trusted):
        path = chain[:1]
    else:
        authorities = list(filter(is_authority, trusted))
        if not authorities or signer.issuer == signer.subject:
            raise NoPathError
        path = _validated(authorities, chain, moment)
    if stale := next((each for each in path if not is_current(each, moment)), None):
        raise NoPathError(f"the certificate of {holder(stale)} was not valid on {moment:%Y-%m-%d}")
    return path


def as_asn1(certificate: Certificate) -> "asn1.Certificate":
    from asn1crypto import x509 as asn1

    return asn1.Certificate.load(certificate.public_bytes(Encoding.DER))


def _renews(chain: Chain, trusted: Certificate, moment: datetime) -> bool:
    """The same name and key. To outlast the trusted certificate, it needs the same issuer too."""
    signer = chain[0]
    if signer.subject != trusted.subject or key_id(signer) != key_id(trusted):
        return False
    has_same_issuer = any(_issued(each, signer) and _issued(each, trusted) for each in chain)
    return has_same_issuer or is_current(trusted, moment)


def _issued(issuer: Certificate, certificate: Certificate) -> bool:
    with suppress(ValueError, TypeError, InvalidSignature, UnsupportedAlgorithm):
        certificate.verify_directly_issued_by(issuer)
        return True
    return False


def _validated(authorities: Chain, chain: Chain, moment: datetime) -> Chain:
    # These load slowly, and only organisations with an authority need them.
    import asyncio

    from pyhanko_certvalidator import CertificateValidator, ValidationContext, errors

    roots = [_anchor(each) for each in authorities]
    context = ValidationContext(trust_roots=roots, moment=moment, allow_fetching=False)
    signer, *issuers = map(as_asn1, chain)
    validation = CertificateValidator(signer, issuers, context).async_validate_path()
    try:
        with ThreadPoolExecutor(1) as thread:  # a notebook's thread already has an event loop
            path = thread.submit(asyncio.run, validation).result()
    except errors.PathBuildingError:
        raise NoPathError(
            f"no chain leads from its issuer, {chain[0].issuer.rfc4514_string()}, to a trusted "
            "authority. An intermediate certificate may be missing from the signature"
        ) from None
    except (errors.ValidationError, InvalidSignature, UnsupportedAlgorithm, ValueError) as cause:
        raise NoPathError(str(cause).rstrip(".")) from None
    return [load_der_x509_certificate(each.dump()) for each in path.iter_certs(True)][::-1]


def _anchor(authority: Certificate) -> "TrustAnchor":
    """As in OpenSSL, its limits on names and path length bind, and its policies are no demand."""
    from pyhanko_certvalidator.authority import CertTrustAnchor

    certificate = as_asn1(authority)
    limits = CertTrustAnchor(certificate, derive_default_quals_from_cert=True).trust_qualifiers
    parameters = limits.standard_parameters and replace(
        limits.standard_parameters,
        user_initial_policy_set=frozenset(["any_policy"]),
        initial_explicit_policy=False,
    )
    return CertTrustAnchor(certificate, replace(limits, standard_parameters=parameters))
