"""What can be wrong with a scene."""

from snowdepth.errors import SnowdepthError


class SceneError(SnowdepthError):
    """A raster or a radar product that cannot be read, or layers that do not fit together."""


class TransferError(SceneError):
    """A scene that is known not to be the interferogram that a model was trained on."""


class ClusterError(SnowdepthError):
    """A Dask cluster that cannot be reached, or that cannot do the work."""
