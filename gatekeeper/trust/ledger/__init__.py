"""The append-only record of a home, and what follows from it."""
