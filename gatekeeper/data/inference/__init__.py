"""Settle what each column of the real data is, where no schema says."""
