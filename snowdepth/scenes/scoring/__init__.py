"""The parts of scoring a map: against points, or against a raster."""
