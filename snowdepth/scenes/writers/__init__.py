"""Rasters and pictures, from windows of named bands."""
