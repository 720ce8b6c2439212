"""NISAR's geocoded unwrapped interferogram (GUNW), after product specification 1.4.0."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from rasterio.crs import CRS
from rasterio.windows import Window
from scipy.ndimage import map_coordinates

from snowdepth.arrays import Array, Floats
from snowdepth.features.provenance import Provenance
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.grid import centres_grid
from snowdepth.scenes.layer import Layer, Product, without_fill
from snowdepth.scenes.resampling import read_onto

_BAND = "/science/LSAR/GUNW/grids/frequencyA"
_UNWRAPPED = f"{_BAND}/unwrappedInterferogram"
_MASK = f"{_UNWRAPPED}/mask"
_CUBE = "/science/LSAR/GUNW/metadata/radarGrid"
_CUBE_AXES = ("heightAboveEllipsoid", "yCoordinates", "xCoordinates")
_START = "/science/LSAR/identification/{}ZeroDopplerStartTime"
# 0 was not reliably unwrapped, and 65535 is the fill.
_NO_COMPONENT = (0, 65535)
_LIGHT_SPEED = 299_792_458  # m/s


@dataclass(eq=False)
class GunwLayer(Layer):
    path: Path
    dataset: str
    components: str | None = None

    def read(self, window: Window) -> Array:
        part = window.toslices()
        with _opened(self.path) as file:
            pixels = without_fill(file[self.dataset][part], ())
            pixels[~_is_land_in_both_swaths(file[_MASK][part])] = np.nan
            if self.components:
                pixels[np.isin(file[self.components][part], _NO_COMPONENT)] = np.nan
        return pixels


@dataclass(eq=False)
class IncidenceLayer(Layer):
    """The cube of incidence angles, interpolated at each pixel's place and height."""

    path: Path
    cube: Array  # degrees
    axes: list[Floats]
    elevation: Layer | None

    def read(self, window: Window) -> Array:
        rows, columns = np.mgrid[window.toslices()] + 0.5
        x, y = self.grid.transform @ (columns, rows)
        height = read_onto(self.elevation, self.grid, window) if self.elevation else 0 * x
        # The angle moves under 0.1 degrees a kilometre, so past the cube its last level will do.
        height = height.clip(self.axes[0].min(), self.axes[0].max())
        index = [_index(axis, at) for axis, at in zip(self.axes, (height, y, x), strict=True)]
        degrees = map_coordinates(self.cube, np.nan_to_num(index), np.float64, 1, "nearest")
        with _opened(self.path) as file:
            known = _is_land_in_both_swaths(file[_MASK][window.toslices()])
        return np.where(known & np.isfinite(index).all(axis=0), np.radians(degrees), np.nan)

    def close(self) -> None:
        if self.elevation:
            self.elevation.close()


def _index(axis: Floats, at: Floats) -> Array:
    order = np.argsort(axis)
    return np.interp(at, axis[order], order, left=np.nan, right=np.nan)


def _is_land_in_both_swaths(mask: Array) -> Array:
    """The low byte's decimal digits are water, and each pass's subswath (0 for none)."""
    digits = mask.astype(np.uint8)
    return np.asarray((digits < 100) & (digits // 10 > 0) & (digits % 10 > 0))


def open_gunw(path: Path, elevation: Layer | None) -> Product:
    with _opened(path) as file:

        def dataset(name: str, shape: tuple[int, ...] | None = None) -> h5py.Dataset:
            if not isinstance(found := file.get(name), h5py.Dataset):
                raise SceneError(f"{path} has no dataset {name}. Is it a whole NISAR L2 GUNW?")
            if shape is not None and found.shape != shape:
                raise SceneError(f"{path}: {name} has shape {found.shape}, not {shape}.")
            return found

        held = [each for each in ("HH", "VV") if f"{_UNWRAPPED}/{each}" in file]
        polarization = (*held, "HH")[0]
        group = f"{_UNWRAPPED}/{polarization}"
        dataset(f"{group}/unwrappedPhase")
        x, y = (dataset(f"{group}/{axis}Coordinates")[()] for axis in "xy")
        across, down = (float(dataset(f"{group}/{axis}CoordinateSpacing")[()]) for axis in "xy")
        # The coordinates settle the direction, whichever sign the spacing was given.
        down = float(np.copysign(down, y[-1] - y[0])) if len(y) > 1 else down
        crs = CRS.from_epsg(int(dataset(f"{group}/projection")[()]))
        grid = centres_grid(crs, (x[0], y[0]), (across, down), (len(y), len(x)))
        phase, coherence, components = (
            dataset(f"{group}/{name}", (len(y), len(x))).name
            for name in ("unwrappedPhase", "coherenceMagnitude", "connectedComponents")
        )
        dataset(_MASK, (len(y), len(x)))
        axes = [dataset(f"{_CUBE}/{name}")[()] for name in _CUBE_AXES]
        cube = dataset(f"{_CUBE}/incidenceAngle", tuple(map(len, axes)))[()]
        starts = (dataset(_START.format(each)).asstr()[()] for each in ("reference", "secondary"))
        provenance = Provenance(
            sensor="NISAR",
            wavelength=round(_LIGHT_SPEED / float(dataset(f"{_BAND}/centerFrequency")[()]), 9),
            polarization=polarization,
            dates=tuple(start[:19] for start in starts),
        )
        regions = {
            int(region)
            for window in grid.windows(2048)
            for region in np.unique(file[components][window.toslices()])
        } - set(_NO_COMPONENT)
    notes = []
    if len(regions) > 1:
        notes.append(
            f"{path} was unwrapped in {len(regions)} separate regions, whose phases can differ by "
            "multiples of 2 pi. Train on depths from every region that you will use."
        )
    if elevation is None:
        notes.append(f"With no elevation layer, incidence in {path} is taken at height 0.")
    common = str(path), grid, provenance, path.absolute()
    layers: list[Layer] = [
        GunwLayer("coherence", *common, coherence),
        GunwLayer("unwrapped_phase", *common, phase, components),
        IncidenceLayer("incidence_angle", *common, without_fill(cube, ()), axes, elevation),
    ]
    return Product(layers, notes, {"amplitude": f"A NISAR GUNW such as {path} has no amplitude."})


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    try:
        # Without locks, as network file systems often refuse them.
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except (OSError, ValueError, TypeError, IndexError, ZeroDivisionError) as error:
        raise SceneError(f"Cannot read {path} as a NISAR GUNW: {error}") from error
