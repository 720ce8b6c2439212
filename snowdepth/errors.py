"""Conditions that a user can put right. Every message names the cause and, where known, the fix."""

from collections.abc import Sequence


class SnowdepthError(Exception):
    """Base of every error that is shown as a message, with no traceback."""


class TableError(SnowdepthError):
    """Bytes that cannot be read as a table, or that could be read in two ways."""


class LimitError(SnowdepthError):
    """An input past a stated limit of size."""


class FeatureError(SnowdepthError):
    """A feature that is given twice, or whose values cannot be what its name says."""

    def __init__(self, message: str, features: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.features = tuple(features)


class MissingFeaturesError(FeatureError):
    """The input has no column for some of a model's features. It has `columns`."""

    def __init__(
        self, message: str, features: Sequence[str] = (), columns: Sequence[str] = ()
    ) -> None:
        super().__init__(message, features)
        self.columns = tuple(columns)


class ModelFolderError(SnowdepthError):
    """A model folder that is missing, empty or read-only, or that has no default."""


class StoreError(ModelFolderError):
    """An object store that cannot be reached, or that refuses."""


class UnknownModelError(SnowdepthError):
    """No such model or version in the folder."""


class DamagedModelError(SnowdepthError):
    """A stored version that is corrupt, incomplete or of a newer format."""


class AddressError(SnowdepthError):
    """An address, such as s3://bucket/key, where only a local path will do."""


class OutputError(SnowdepthError):
    """An output that would overwrite a file, or that cannot be written."""


class MissingExtraError(SnowdepthError):
    """An optional part of the package is not installed."""

    def __init__(self, work: str, extra: str) -> None:
        super().__init__(
            f"{work} needs the '{extra}' extra. In a clone of snowdepth, run: "
            f'pip install -c constraints.txt ".[{extra}]"'
        )
