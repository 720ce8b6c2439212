"""Fitting, validation and reports. The only package that imports TensorFlow."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from snowdepth_training.training import train

__all__ = ["train"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line's help does not wait for scikit-learn.
    if name != "train":
        raise AttributeError(f"module 'snowdepth_training' has no attribute {name!r}")
    from snowdepth_training.training import train

    return train
