"""SQLite and DuckDB files, and database servers. All are opened read-only."""
