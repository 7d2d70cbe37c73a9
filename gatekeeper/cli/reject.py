"""`gatekeeper reject`."""

from gatekeeper.cli.approve import countersigning
from gatekeeper.trust.approvals.sign_offs import Answer

command = countersigning(
    Answer.REJECTED,
    usual_reason="I do not agree to this release.",
    summary="Verify a dossier, show its summary, and countersign its PDF with a refusal.\n\n"
    "Send the PDF to the custodian, whose `gatekeeper ledger import` makes the refusal stick.",
)
