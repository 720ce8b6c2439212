"""From a fitted pipeline to a published version."""
