"""Where pixels lie on the ground."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from affine import Affine
from rasterio import warp
from rasterio._err import CPLE_BaseError
from rasterio.crs import CRS
from rasterio.windows import Window, subdivide

from snowdepth.arrays import Array, Floats
from snowdepth.scenes.errors import SceneError
from snowdepth.tables.coordinates import EARTH_RADIUS
from snowdepth.wording import describe_place

WGS84 = CRS.from_epsg(4326)
# 150 full UAVSAR scenes. More is a slip in the spacing, and would fill the disk.
_MOST_PIXELS = 5_000_000_000
# WGS 84's equatorial radius in metres, and its eccentricity squared.
_RADIUS, _ECCENTRICITY = 6_378_137.0, 0.00669438
# Up to this error of scale a projection's own metres stand, so that 50 m pixels are 50 m.
_SCALE_ERROR = 0.05


def reproject_points(source: CRS, to: CRS, x: Floats, y: Floats) -> Floats:
    """Shape (2, points). NaN for a point that has no place in the other CRS."""
    points = np.array([x, y], np.float64)
    if source == to:
        return points
    known = np.isfinite(points).all(axis=0)
    try:
        points[:, known] = warp.transform(source, to, *points[:, known])
    except CPLE_BaseError:
        # One such point fails the whole call, so halve until they are found.
        if len(x) == 1:
            return np.full((2, 1), np.nan)
        halves = np.array_split(points, 2, axis=1)
        return np.hstack([reproject_points(source, to, *half) for half in halves])
    points[:, ~np.isfinite(points).all(axis=0)] = np.nan
    return points


@dataclass(frozen=True)
class Grid:
    """Positions are (column, row), with 0 at the outer corner of the first pixel."""

    crs: CRS
    transform: Affine
    height: int
    width: int

    @property
    def whole(self) -> Window:
        return Window(0, 0, self.width, self.height)

    @property
    def is_in_metres(self) -> bool:
        return bool(self.crs.is_projected and self.crs.linear_units_factor[1] == 1)

    @property
    def is_upright(self) -> bool:
        """Whether its columns lie along x and its rows along y."""
        return bool(self.transform.is_rectilinear and self.transform.a)

    def windows(self, size: int = 512) -> list[Window]:
        return list(subdivide(self.whole, size, size))

    def coordinates(self, columns: Array, rows: Array, crs: CRS) -> Floats:
        """The x and y in `crs` of positions on this grid."""
        return reproject_points(self.crs, crs, *(self.transform @ (columns, rows)))

    def positions(self, x: Floats, y: Floats, crs: CRS) -> Floats:
        """The columns and rows on this grid of points in `crs`."""
        x, y = reproject_points(crs, self.crs, x, y)
        if self.crs.is_geographic:
            # Longitudes may run from 0 to 360, and a scene may cross the antimeridian.
            middle, _ = self.transform @ (self.width / 2, self.height / 2)
            x = x + 360 * np.round((middle - x) / 360)
        return np.array(~self.transform @ (x, y))

    def positions_on(self, other: "Grid", columns: Array, rows: Array) -> Floats:
        x, y = self.transform @ (columns, rows)
        return other.positions(x, y, self.crs)

    def holds(self, columns: Floats, rows: Floats) -> Array:
        return (columns >= 0) & (columns < self.width) & (rows >= 0) & (rows < self.height)

    def pixel_size(self) -> tuple[float, float]:
        """A pixel's width and height in metres, at the grid's centre."""
        if self.crs.is_geographic:
            _, latitude = self.transform @ (self.width / 2, self.height / 2)
            north = math.radians(EARTH_RADIUS)
            east = north * math.cos(math.radians(latitude))
        else:
            east = north = self.crs.linear_units_factor[1]
        a, b, _, d, e, _ = self.transform[:6]
        stated = math.hypot(a * east, d * north), math.hypot(b * east, e * north)
        width, height = np.hypot(*pixel_sides(self).T).tolist()
        errors = abs(stated[0] - width) / stated[0], abs(stated[1] - height) / stated[1]
        return (width, height) if min(width, height) > 0 and max(errors) > _SCALE_ERROR else stated

    @property
    def spacing(self) -> float:
        """The side in metres of a square with a pixel's area."""
        return float(f"{math.sqrt(math.prod(self.pixel_size())):.4g}")

    def with_spacing(self, metres: float) -> "Grid":
        """The same ground from the same corner, in square pixels."""
        if not 0 < metres < 1e6:
            raise SceneError(f"The spacing must be a number of metres above 0, not {metres:g}.")
        across, down = (metres / side for side in self.pixel_size())
        if self.height / down * self.width / across > _MOST_PIXELS:
            raise SceneError(
                f"A spacing of {metres:g} m gives more than {_MOST_PIXELS:,} pixels. It is in "
                f"metres, also on a grid in degrees; the scene's own is {self.spacing:g} m."
            )
        height, width = (
            max(1, math.ceil(round(count, 6)))
            for count in (self.height / down, self.width / across)
        )
        return Grid(self.crs, self.transform @ Affine.scale(across, down), height, width)

    def overlap(self, other: "Grid") -> Window | None:
        """About the part of this grid that the other covers, or None if they do not meet."""
        # Tried both ways, since either may be a speck within the other.
        ours = self._lattice()
        theirs = other.positions_on(self, *other._lattice())
        shared = np.hstack(
            [ours[:, other.holds(*self.positions_on(other, *ours))], theirs[:, self.holds(*theirs)]]
        ).astype(int)
        if not shared.size:
            return None
        return Window(*shared.min(axis=1).tolist(), *(np.ptp(shared, axis=1) + 1).tolist())

    def whereabouts(self) -> str:
        columns, rows = np.array([[self.width / 2], [self.height / 2]])
        return describe_place(*self.coordinates(columns, rows, WGS84)[:, 0])

    def _lattice(self) -> Floats:
        sides = (np.linspace(0.5, count - 0.5, 65) for count in (self.width, self.height))
        return np.reshape(np.meshgrid(*sides), (2, -1))


@lru_cache
def pixel_sides(grid: Grid) -> Floats:
    """True metres east and north, for a step along a row and one down a column, at the centre.

    A projection's own metres would not do: Web Mercator's are 40% too many at 45 degrees.
    """
    columns, rows = np.array([[0, 1, 0], [0, 0, 1]]) + np.array([[grid.width], [grid.height]]) / 2
    longitude, latitude = np.radians(grid.coordinates(columns, rows, WGS84))
    squash = 1 - _ECCENTRICITY * math.sin(latitude[0]) ** 2
    east = ((longitude[1:] - longitude[0] + math.pi) % math.tau - math.pi) * math.cos(latitude[0])
    north = (latitude[1:] - latitude[0]) * (1 - _ECCENTRICITY) / squash
    sides: Floats = np.column_stack([east, north]) * (_RADIUS / math.sqrt(squash))
    return sides


def centres_grid(
    crs: CRS, first: tuple[float, float], step: tuple[float, float], shape: tuple[int, int]
) -> Grid:
    """From the x and y of the first pixel's centre, which is how radar products state a grid."""
    transform = Affine.translation(*first) @ Affine.scale(*step) @ Affine.translation(-0.5, -0.5)
    return Grid(crs, transform, *shape)
