"""Readers, the schema, and the typed tables that everything else works on."""
