"""What a column or a layer means: quantities, units, possible values and provenance."""
