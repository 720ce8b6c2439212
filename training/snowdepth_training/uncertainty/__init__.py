"""Fitting the intervals and the area of applicability to held-out rows."""
