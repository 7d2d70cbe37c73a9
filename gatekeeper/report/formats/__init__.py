"""One module for each output format. Each takes only what `disclose` gives."""
