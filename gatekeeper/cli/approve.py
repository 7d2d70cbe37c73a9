"""`gatekeeper approve`."""

from gatekeeper.cli.countersigning import countersigning
from gatekeeper.trust.pdf.documents import APPROVED

command = countersigning(
    APPROVED,
    usual_reason="I have read this dossier and approve the release.",
    summary="Verify a dossier that passed, show its summary, and countersign its PDF.",
)
