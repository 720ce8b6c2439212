"""JSON tables."""
