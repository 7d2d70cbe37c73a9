"""Work that measures again on other data: comparisons and audits."""
