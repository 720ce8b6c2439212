"""Families and recipes, fitted and cross-validated."""
