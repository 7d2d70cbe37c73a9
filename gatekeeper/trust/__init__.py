"""Keys, signatures, approvals and the ledger."""
