"""Numba building blocks shared by the predictors."""
