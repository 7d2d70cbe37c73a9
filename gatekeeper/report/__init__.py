"""Disclosure control, charts, and each output format."""
