"""How far places are from a model's training ground."""

import math

import numpy as np

from snowdepth.arrays import Array, Floats
from snowdepth.inference.origin import TrainingGround
from snowdepth.kernels.jit import kernel
from snowdepth.tables.coordinates import DEGREES

# In cells. Interpolated between centres, a lone cell's own corner is this far from it.
_OWN_CORNER = 0.86


class Ground:
    """Distances are metres: 0 on the training ground, and NaN for a place that is not known."""

    def __init__(self, record: TrainingGround) -> None:
        self.record = record
        # Serving has no SciPy in memory, and the grid is small enough to search along each axis.
        squares = np.where(record.mask(), 0, np.inf)
        for _ in range(2):
            steps = np.arange(len(squares))[:, None]
            squares = np.transpose([(squares + (steps - at) ** 2).min(axis=0) for at in steps])
        self._cells_away = np.ascontiguousarray(np.sqrt(squares))

    def distance(self, places: Floats) -> Floats:
        """For x and y along the record's axes."""
        (x, y), record = places, self.record
        if record.axes == DEGREES:
            with np.errstate(invalid="ignore"):
                x = x + 360 * np.round((record.middle[0] - x) / 360)
        (west, south), (across, up) = record.corner, record.step
        return self.distance_at((x - west) / across, (y - south) / up)

    def distance_at(self, columns: Array, rows: Array) -> Floats:
        """For positions on the record's own grid."""
        columns, rows = (np.ascontiguousarray(each, np.float64).ravel() for each in (columns, rows))
        return _distances(columns, rows, self._cells_away, self.record.cell_size)


@kernel
def _distances(columns: Floats, rows: Floats, cells_away: Floats, cell_size: float) -> Floats:
    height, width = cells_away.shape
    metres = np.full(len(columns), np.nan)
    for at in range(len(columns)):
        x, y = columns[at] - 0.5, rows[at] - 0.5
        if not abs(x) + abs(y) < 1e30:
            continue
        across, up = min(max(x, 0.0), width - 1.0), min(max(y, 0.0), height - 1.0)
        j, i = min(int(across), width - 2), min(int(up), height - 2)
        below = cells_away[i, j] + (across - j) * (cells_away[i, j + 1] - cells_away[i, j])
        above = cells_away[i + 1, j]
        above += (across - j) * (cells_away[i + 1, j + 1] - above)
        within = below + (up - i) * (above - below)
        cells = math.sqrt(within**2 + (x - across) ** 2 + (y - up) ** 2)
        metres[at] = max(cells - _OWN_CORNER, 0.0) * cell_size
    return metres
