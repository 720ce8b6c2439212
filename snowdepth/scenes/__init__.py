"""Rasters: from a radar scene and lidar to a training table, and from a model to a map."""
