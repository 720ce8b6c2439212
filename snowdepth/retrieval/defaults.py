"""Defaults that `--help` shows, kept where they can be read without importing NumPy."""

MIN_COHERENCE = 0.35  # the threshold that snow studies use most
