"""Disclosure control. Whatever is shown, in any format, has come through `disclose`."""

from gatekeeper.report.disclosed import Disclosed
from gatekeeper.report.disclosure.agreement import differences
from gatekeeper.report.disclosure.result import disclose, library_versions

__all__ = ["Disclosed", "differences", "disclose", "library_versions"]
