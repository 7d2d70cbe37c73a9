from gatekeeper.trust.release_certificate import ReleaseCertificate as Clearance

__all__ = ["Clearance"]
