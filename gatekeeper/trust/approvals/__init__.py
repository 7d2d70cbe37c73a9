"""Approvers' decisions, and waivers."""
