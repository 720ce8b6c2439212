"""The training rows: where they come from, and how they are divided."""
