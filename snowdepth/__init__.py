"""Snow depth from L-band InSAR, with an interval and a status for every answer."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from snowdepth.errors import SnowdepthError

if TYPE_CHECKING:
    from snowdepth.inference.model import Model
    from snowdepth.retrieval.api import retrieve_change, retrieve_season
    from snowdepth.scenes.evaluation import evaluate_map
    from snowdepth.scenes.mapping import map_scene
    from snowdepth.scenes.sampling import sample_scene
    from snowdepth.scenes.scene import open_scene
    from snowdepth.scenes.simulation.pair import simulate_scene
    from snowdepth.scenes.simulation.season import simulate_season
    from snowdepth.scenes.zones.summary import summarize_map
    from snowdepth.store.folder import load

__all__ = [
    "Model",
    "SnowdepthError",
    "evaluate_map",
    "load",
    "map_scene",
    "open_scene",
    "retrieve_change",
    "retrieve_season",
    "sample_scene",
    "simulate_scene",
    "simulate_season",
    "summarize_map",
]

# Imported on first use, so that the command line's help does not wait for NumPy and Numba.
_HOMES = {
    "Model": "snowdepth.inference.model",
    "load": "snowdepth.store.folder",
    "retrieve_change": "snowdepth.retrieval.api",
    "retrieve_season": "snowdepth.retrieval.api",
    "simulate_season": "snowdepth.scenes.simulation.season",
    "open_scene": "snowdepth.scenes.scene",
    "sample_scene": "snowdepth.scenes.sampling",
    "map_scene": "snowdepth.scenes.mapping",
    "evaluate_map": "snowdepth.scenes.evaluation",
    "summarize_map": "snowdepth.scenes.zones.summary",
    "simulate_scene": "snowdepth.scenes.simulation.pair",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'snowdepth' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
