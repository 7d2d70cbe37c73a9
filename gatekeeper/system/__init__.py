"""The edge of the program: files, the clock, TOML and progress."""
