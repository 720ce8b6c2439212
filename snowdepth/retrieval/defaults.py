"""Defaults that the help of a command shows, and so must read without importing NumPy."""

MIN_COHERENCE = 0.35  # the threshold that snow studies use most
