"""Counts, drift and logs."""
