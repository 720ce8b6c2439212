"""How much true ground of each pixel lies in a zone."""

import math
from typing import Any

import numpy as np
import orjson
import shapely
from affine import Affine
from exactextract import exact_extract
from exactextract.raster import NumPyRasterSource
from rasterio.windows import Window

from snowdepth.arrays import Array, Floats
from snowdepth.scenes.grid import WGS84, Grid, reproject_points
from snowdepth.scenes.zones.outlines import Zone, polygons_of

_SEMI_MAJOR, _ECCENTRICITY_SQUARED = 6_378_137.0, 0.00669437999014  # WGS 84
# A pixel's area is exact at nodes this far apart. Between them it errs by under one in a million.
_NODE_METRES = 10_000


class Footprint:
    """A zone's polygons, in the columns and rows of a grid that they may reach beyond."""

    def __init__(self, polygons: Array, grid: Grid) -> None:
        self.polygons, self.grid = polygons, grid
        self.bounds: Floats = shapely.total_bounds(polygons)
        self._index = shapely.STRtree(polygons)

    def within(self, window: Window) -> Window | None:
        """The part of a window that the zone's bounds reach."""
        (top, bottom), (left, right) = window.toranges()
        left, top = np.maximum(np.floor(self.bounds[:2]), (left, top)).astype(int).tolist()
        right, bottom = np.minimum(np.ceil(self.bounds[2:]), (right, bottom)).astype(int).tolist()
        return (
            Window(left, top, right - left, bottom - top) if right > left and bottom > top else None
        )

    def shares(self, window: Window) -> Floats:
        """Of each pixel, from 0 to 1."""
        (top, bottom), (left, right) = window.toranges()
        box, shares = shapely.box(left, top, right, bottom), np.zeros((window.height, window.width))
        parts = polygons_of(shapely.intersection(self.polygons[self._index.query(box)], box))
        if shapely.area(parts).sum() >= shares.size:
            return shares + 1
        if len(parts):
            shape = orjson.loads(shapely.to_geojson(shapely.multipolygons(parts)))
            pixels = NumPyRasterSource(shares, left, top, right, bottom)
            feature = {"type": "Feature", "geometry": shape}
            found = exact_extract(pixels, feature, ["cell_id", "coverage"])[0]["properties"]
            shares.ravel()[found["cell_id"]] = found["coverage"]
        # exactextract counts rows from the greatest y.
        return shares[::-1]

    def beyond(self) -> "Footprint | None":
        """What lies off the grid, on pixels that are large enough to make it one window."""
        box = shapely.box(0, 0, self.grid.width, self.grid.height)
        crossing = self.polygons[~shapely.covers(box, self.polygons)]
        if not len(parts := polygons_of(shapely.difference(crossing, box))):
            return None
        left, top, right, bottom = shapely.total_bounds(parts)
        left, top = math.floor(left), math.floor(top)
        side = math.ceil(max(right - left, bottom - top) / 512)
        return _on_own_grid(parts, self.grid.crs, self.grid.transform, (left, top), side)


def place(zone: Zone, grid: Grid) -> Footprint | None:
    """None if the zone does not touch the grid."""

    def to_pixels(points: Floats) -> Floats:
        x, y = reproject_points(zone.crs, grid.crs, *points.T)
        if grid.crs.is_geographic:
            # The zone moves by whole turns as one, so that no seam tears it.
            middle, _ = grid.transform @ (grid.width / 2, grid.height / 2)
            x = np.unwrap(x, period=360)
            x += 360 * np.round((middle - x.mean()) / 360)
        # Rounded, so that an edge along the pixels' own leaves no sliver in the next row.
        return np.column_stack(~grid.transform @ (x, y)).round(7)

    # An edge that is straight in one CRS bends in another.
    bounds = shapely.total_bounds(zone.polygons)
    polygons = shapely.segmentize(zone.polygons, (bounds[2:] - bounds[:2]).max() / 64)
    pixels = to_pixels(shapely.get_coordinates(polygons))
    if not np.isfinite(pixels).all():
        return None
    polygons = shapely.set_coordinates(polygons, pixels)
    polygons = polygons_of(shapely.make_valid(polygons, method="structure"))
    touches = shapely.intersects(shapely.box(0, 0, grid.width, grid.height), polygons).any()
    return Footprint(polygons, grid) if touches else None


def place_alone(zone: Zone) -> Footprint:
    """On a grid in its own CRS, since a map's may not hold so far away."""
    left, top, right, bottom = shapely.total_bounds(zone.polygons)
    side = max(right - left, bottom - top) / 128
    return _on_own_grid(zone.polygons, zone.crs, Affine.identity(), (left, top), side)


def _on_own_grid(
    polygons: Array, crs: Any, transform: Affine, corner: tuple[float, float], side: float
) -> Footprint:
    polygons = shapely.transform(polygons, lambda points: (points - corner) / side)
    polygons = polygons_of(shapely.make_valid(polygons, method="structure"))
    width, height = map(math.ceil, shapely.total_bounds(polygons)[2:])
    transform = transform @ Affine.translation(*corner) @ Affine.scale(side)
    return Footprint(polygons, Grid(crs, transform, height, width))


def pixel_areas(grid: Grid, window: Window) -> Floats:
    """Square metres on the ellipsoid. Web Mercator's own are 70% too large in Colorado."""
    count = 2 + min(int(max(window.width, window.height) * grid.spacing / _NODE_METRES), 64)
    (top, bottom), (left, right) = window.toranges()
    down, across = np.linspace(top, bottom - 1, count), np.linspace(left, right - 1, count)
    nodes = np.reshape(np.meshgrid(across, down), (2, 1, -1))
    # The middles of each node's left, right, upper and lower edges.
    edges = nodes + np.array([[0, 1, 0.5, 0.5], [0.5, 0.5, 0, 1]])[..., None]
    columns, rows = edges.reshape(2, -1)
    points = _from_earths_centre(*grid.coordinates(columns, rows, WGS84)).reshape(4, -1, 3)
    areas = np.linalg.norm(np.cross(points[1] - points[0], points[3] - points[2]), axis=1)

    def weights(pixels: int) -> Floats:
        apart = np.subtract.outer(np.linspace(0, count - 1, pixels), np.arange(count))
        return np.asarray(np.maximum(1 - np.abs(apart), 0))

    # Not @, which would wake BLAS's threads beside our own.
    by_row = np.einsum("rn,nm->rm", weights(window.height), areas.reshape(count, count))
    return np.asarray(np.einsum("rm,mc->rc", by_row, weights(window.width).T.copy()))


def _from_earths_centre(longitude: Floats, latitude: Floats) -> Floats:
    east, north = np.radians([longitude, latitude])
    radius = _SEMI_MAJOR / np.sqrt(1 - _ECCENTRICITY_SQUARED * np.sin(north) ** 2)
    ring, height = radius * np.cos(north), radius * (1 - _ECCENTRICITY_SQUARED) * np.sin(north)
    return np.column_stack([ring * np.cos(east), ring * np.sin(east), height])
