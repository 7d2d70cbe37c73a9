"""The earlier name of `constraints_of`, until `linked` has moved to it."""

from gatekeeper.synthesis.constraints import constraints_of as rules_of

__all__ = ["rules_of"]
