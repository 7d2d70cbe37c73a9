"""Keys, signatures, approvals and the ledger."""

import logging
import warnings

# pyHanko imports DSA, which no key of ours uses, and these log each fault that they hand to us.
warnings.filterwarnings("ignore", message="DSA is deprecated", module="pyhanko")
for library in ("pyhanko", "pyhanko_certvalidator", "pikepdf"):
    logging.getLogger(library).addHandler(logging.NullHandler())
