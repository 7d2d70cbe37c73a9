"""Releases whose truth is known, to score the privacy verdict: python -m benchmarks.leaks."""
