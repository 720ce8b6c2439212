"""Conditions in training that a user can put right."""

from snowdepth.errors import SnowdepthError


class DatasetError(SnowdepthError):
    """A public table that cannot be downloaded, or that is not the published file."""


class TrainingError(SnowdepthError):
    """Rows that no model can be fitted to or validated on, or a fit that failed."""


class RecipeError(SnowdepthError):
    """An unknown family, or a recipe with a misspelt key or an impossible value."""


class PipelineError(SnowdepthError):
    """A model that cannot be imported, or exported in the form asked for."""
