"""Estimators that several kinds of metric share."""
