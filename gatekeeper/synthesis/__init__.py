"""What every synthesizer's output goes through: protection of rare values, and constraints."""
