"""Files, databases and DataFrames: read as sheets of untyped cells, and written back."""
