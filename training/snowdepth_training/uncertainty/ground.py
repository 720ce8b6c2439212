"""Summarise the training ground, and measure how errors grow with distance from it.

Blocks are held out between other blocks, so their errors say little of ground that is kilometres
from any row. Here each half of the ground in turn is answered from the opposite half.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.ndimage import binary_closing
from scipy.spatial import KDTree

from snowdepth.arrays import Array, Floats
from snowdepth.inference.origin import TrainingGround
from snowdepth.tables.coordinates import DEGREES, EARTH_RADIUS
from snowdepth_training.data.rows import FEWEST_ROWS, Rows
from snowdepth_training.data.subsample import sample_rows
from snowdepth_training.uncertainty.intervals import conformal_quantile

HALVES = 4  # west, east, south and north
_CELLS = 128  # along the longer side
_MOST_ROWS = 20_000
# However well the halves agree, an interval's squared half-width doubles within this many times
# the ground's length, since nothing was measured out there.
_SUREST_REACH = 5


def training_ground(rows: Rows, growth: float) -> TrainingGround | None:
    if rows.coordinates is None:
        return None
    places, metres_per_unit = rows.coordinates.copy(), np.ones(2)
    if rows.coordinate_names == DEGREES:
        places[0] += 360 * np.round((places[0, 0] - places[0]) / 360)
        narrowing = math.cos(math.radians(places[1].mean()))
        metres_per_unit = math.radians(EARTH_RADIUS) * np.array([narrowing, 1])
    longest = (np.ptp(places, axis=1) * metres_per_unit).max()
    size = max(longest / _CELLS, rows.scene.grid_spacing or 0)
    step = size / metres_per_unit
    corner = places.min(axis=1) - step / 2
    across, up = ((places.T - corner) / step).astype(int).T
    mask = np.zeros((max(up.max(), 1) + 1, max(across.max(), 1) + 1), bool)
    mask[up, across] = True
    # Thinning leaves gaps between the rows of a lidar strip.
    mask = binary_closing(np.pad(mask, 2), np.ones((3, 3)), iterations=2)[2:-2, 2:-2]
    return TrainingGround(
        axes=rows.coordinate_names,
        corner=tuple(corner),
        step=tuple(step),
        cell_size=size,
        shape=mask.shape,
        cells=TrainingGround.pack(mask),
        growth=growth,
    )


def fit_growth(
    metres: Floats, observed: Floats, half_widths: Floats, answer: Callable[[Array, Array], Floats]
) -> float:
    """The m2 for each km that the worst half needs, for its far rows to lie in their intervals.

    `answer(training, test)` fits a model to some rows and gives its depths for others.
    """
    rows = sample_rows(_MOST_ROWS, len(observed))
    kilometres = metres / 1000
    needs = [float(np.mean(half_widths**2) / (_SUREST_REACH * np.ptp(kilometres, axis=1).max()))]
    for along in (*kilometres[:, rows], *-kilometres[:, rows]):
        is_near = along <= np.median(along)
        near, far = rows[is_near], rows[~is_near]
        if min(len(near), len(far)) < FEWEST_ROWS:
            continue
        distance = KDTree(kilometres[:, near].T).query(kilometres[:, far].T)[0]
        is_farthest = distance >= np.median(distance)
        far, distance = far[is_farthest], distance[is_farthest]
        excess = (answer(near, far) - observed[far]) ** 2 - half_widths[far] ** 2
        needs.append(conformal_quantile(excess / distance))
    return max(needs)
