"""The earlier name of `protect`, until `linked` has moved to it."""

from gatekeeper.synthesis.protection import protect as conceal

__all__ = ["conceal"]
