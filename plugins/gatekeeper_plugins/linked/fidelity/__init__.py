"""How faithful a release is to the links and the sequences of its source."""
