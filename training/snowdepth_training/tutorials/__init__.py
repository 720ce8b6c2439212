"""The published tutorials' recipes, and their reproduction."""
