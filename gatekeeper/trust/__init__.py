"""Keys, signatures, approvals and the ledger."""

import logging
import warnings

# pyHanko imports DSA, which no key of ours uses, and logs each fault that it also hands to us.
warnings.filterwarnings("ignore", message="DSA is deprecated", module="pyhanko")
logging.getLogger("pyhanko").addHandler(logging.NullHandler())
