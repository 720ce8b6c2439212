"""Square blocks on the ground, as wide as snow depth is correlated (Roberts et al. 2017)."""

import numpy as np
from scipy.spatial.distance import pdist

from snowdepth.arrays import Array, Floats
from snowdepth.tables.coordinates import EARTH_RADIUS
from snowdepth_training.data.subsample import sample_rows

_FEWEST_BLOCKS = 15
_MOST_BLOCKS = 200


def local_metres(longitude: Floats, latitude: Floats) -> Floats:
    """East and north of the points' middle, in the sinusoidal projection; right across 180 E."""
    east, north = np.radians(longitude), np.radians(latitude)
    middle = np.arctan2(np.nanmean(np.sin(east)), np.nanmean(np.cos(east)))
    east = (east - middle + np.pi) % (2 * np.pi) - np.pi
    return np.array(
        [EARTH_RADIUS * east * np.cos(north), EARTH_RADIUS * (north - np.nanmean(north))]
    )


def block_numbers(metres: Floats, size: float) -> Array:
    """Each point's block, numbered from 0 over the blocks that hold any."""
    column, row = np.floor((metres - metres.min(axis=1, keepdims=True)) / size)
    columns, rows = (np.unique(axis, return_inverse=True)[1] for axis in (column, row))
    return np.unique(columns * (rows.max() + 1) + rows, return_inverse=True)[1]


def choose_block_size(metres: Floats, depth: Floats, anchors: Floats) -> float:
    """Twice the range of depth's correlation, or as near as leaves `anchors` in 15 to 200 blocks.

    Twice, since most of a block's rows are nearer to its edge than to its middle.
    """
    points = anchors[:, sample_rows(20_000, anchors.shape[1])]
    extent = max(float(np.ptp(metres, axis=1).max()), 1.0)
    sizes = [float(f"{size:.2g}") for size in np.geomspace(extent, max(extent / 1e6, 1e-3), 100)]
    counts = np.array([block_numbers(points, size).max() + 1 for size in sizes])
    largest = sizes[np.argmax(counts >= min(_FEWEST_BLOCKS, counts.max()))]
    smallest = sizes[np.argmax(counts >= min(_MOST_BLOCKS, counts.max()))]
    wanted = float(f"{2 * correlation_range(metres, depth):.2g}")
    return min(max(wanted, smallest), largest)


def correlation_range(metres: Floats, depth: Floats) -> float:
    """The shortest distance at which the empirical variogram reaches 95% of the variance."""
    rows = sample_rows(2000, len(depth))
    lags = pdist(metres[:, rows].T)
    semivariance = pdist(depth[rows, None], "sqeuclidean") / 2
    edges = np.quantile(lags, np.geomspace(min(500 / len(lags), 0.1), 1, 30))
    band = np.minimum(edges.searchsorted(lags), len(edges) - 1)
    pairs, sums = (np.bincount(band, each, len(edges)) for each in (None, semivariance))
    return float(edges[np.argmax((pairs > 0) & (sums >= 0.95 * semivariance.mean() * pairs))])
