"""Sign PDFs, and verify their signatures."""
