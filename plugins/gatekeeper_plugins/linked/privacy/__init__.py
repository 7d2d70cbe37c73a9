"""Copies of whole histories, and membership at the level of the person."""
