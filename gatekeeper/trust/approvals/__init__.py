"""Approvers' decisions, and waivers."""

LONGEST_REASON = 300  # what a signature's box can show
