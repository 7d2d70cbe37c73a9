"""Intervals, tests and the nearest-record search that plugins share."""
