"""The map of SWE at a season's first pass."""

from collections.abc import Sequence

import numpy as np
from rasterio.windows import Window

from snowdepth.features.dry_snow import MOST_SWE
from snowdepth.retrieval.method import RetrievalError
from snowdepth.retrieval.pair import Anchor, Pair
from snowdepth.retrieval.stations import Station
from snowdepth.scenes.grid import WGS84
from snowdepth.scenes.layer import Layer, LayerSource
from snowdepth.scenes.raster_names import open_named, survey_named

# Depth is two to five times SWE, and a pillow differs from the ground round it by less.
_TOO_MUCH, _ENOUGH_SNOW = 2.0, 0.02


def open_start(
    source: LayerSource, first: Pair, anchors: Sequence[Anchor], notes: list[str]
) -> Layer:
    """Refuses a map of depth or in millimetres, as far as the stations can tell."""
    layer = open_named("swe", source, notes)
    survey_named(layer, first.scene.grid, first.scene.grid_source)
    mapped, measured = [], []
    for each in anchors:
        longitude, latitude = np.array([[each.longitude], [each.latitude]])
        columns, rows = layer.grid.positions(longitude, latitude, WGS84)
        if isinstance(each, Station) and layer.grid.holds(columns, rows).item():
            value = layer.read(Window(int(columns[0]), int(rows[0]), 1, 1)).item()
            if np.isfinite(value + (own := each.swe_at(first.start))):
                mapped.append(value)
                measured.append(own)
    ours, theirs = (float(np.mean(each or [0])) for each in (mapped, measured))
    if ours > min(_TOO_MUCH * max(theirs, _ENOUGH_SNOW), MOST_SWE):
        raise RetrievalError(
            f"{layer.file} has {ours:.3g} m where the stations had {theirs:.3g} m of SWE at the "
            "first pass. If it is depth, multiply it by density over 1000; if it is in "
            f"millimetres, give it as swe_mm={layer.file}."
        )
    return layer
