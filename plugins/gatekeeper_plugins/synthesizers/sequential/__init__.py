"""Sequential synthesis and its column models."""
