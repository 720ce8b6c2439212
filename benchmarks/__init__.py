"""Timings. Run them as modules from the top of the checkout, on an idle machine."""
