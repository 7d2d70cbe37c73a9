"""From the bytes of a file, or from a DataFrame, to a sheet of cells without types."""
