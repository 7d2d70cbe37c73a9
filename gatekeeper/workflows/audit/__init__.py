"""Test synthesizers themselves, on training data with canaries in it."""
