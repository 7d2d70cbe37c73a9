"""The analyses that a schema declares, fitted to both tables and compared term by term."""
