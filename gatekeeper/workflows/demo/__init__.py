"""Worked examples on simulated people."""
