"""People's histories in linked tables, as metrics and synthesizers both see them."""
