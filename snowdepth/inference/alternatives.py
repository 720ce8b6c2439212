"""A table that lacks one model's features is often meant for another."""

from collections.abc import Iterable
from contextlib import suppress

from snowdepth.errors import FeatureError, MissingFeaturesError
from snowdepth.features.quantities import match_features
from snowdepth.inference.manifest import Manifest
from snowdepth.wording import option


class WrongModelError(MissingFeaturesError):
    """The input lacks this model's features, and `models` are those that would accept it."""

    def __init__(self, error: MissingFeaturesError, model: str, models: list[str]) -> None:
        message = f"{model} cannot answer. {error}"
        if models:
            message += f" Set {option('model')} to one that would accept it: {', '.join(models)}."
        super().__init__(message, error.features, error.columns)
        self.models = models


def with_alternatives(
    error: MissingFeaturesError, asked: Manifest, others: Iterable[Manifest]
) -> MissingFeaturesError:
    """The same error, naming those of `others` that would accept its columns."""
    if not set(error.features) <= set(asked.feature_names):
        return error  # such as the measured depth, which every model would need
    accepting = []
    for other in others:
        with suppress(FeatureError):
            match_features(error.columns, other.feature_names)
            accepting.append(other.name)
    return WrongModelError(error, asked.name, accepting)
