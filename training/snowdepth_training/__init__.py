"""Fitting, validation and reports. The only package that imports TensorFlow."""
