"""Signing keys, X.509 certificates, and whose signatures count."""
