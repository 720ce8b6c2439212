"""NISAR's geocoded unwrapped interferogram (GUNW), of product specifications 1.1 to 1.4."""

from pathlib import Path

import h5py
import numpy as np
from rasterio.crs import CRS

from snowdepth.features.derivations import COMPONENT
from snowdepth.features.provenance import CORRECTIONS, Provenance
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.grid import Grid, centres_grid
from snowdepth.scenes.layer import LOOK_EAST, LOOK_NORTH, NO_COMPONENT, Layer, Product, without_fill
from snowdepth.scenes.readers.nisar_layers import (
    Cube,
    CubeLayer,
    GridLayer,
    Gunw,
    PhaseLayer,
    opened,
)
from snowdepth.wording import option

_BAND = "/science/LSAR/GUNW/grids/frequencyA"
_UNWRAPPED = f"{_BAND}/unwrappedInterferogram"
_CUBE = "/science/LSAR/GUNW/metadata/radarGrid"
_CUBE_AXES = ("heightAboveEllipsoid", "yCoordinates", "xCoordinates")
_START = "/science/LSAR/identification/{}ZeroDopplerStartTime"
_VERSION = "/science/LSAR/identification/productSpecificationVersion"
_CUBE_SCREENS = {
    "troposphere": ("wetTroposphericPhaseScreen", "hydrostaticTroposphericPhaseScreen"),
    "tides": ("slantRangeSolidEarthTidesPhase",),
}
_LOOK = {LOOK_EAST: "losUnitVectorX", LOOK_NORTH: "losUnitVectorY"}
_LIGHT_SPEED = 299_792_458  # m/s


def open_gunw(path: Path, elevation: Layer | None) -> Product:
    """Cubes are read at the heights of `elevation`. The phase is less every screen that is held."""
    with opened(path) as file:
        _require_gunw(file, path)
        held = [each for each in ("HH", "VV") if f"{_UNWRAPPED}/{each}" in file]
        polarization = (*held, "HH")[0]
        group = f"{_UNWRAPPED}/{polarization}"
        _dataset(file, f"{group}/unwrappedPhase")
        grid = _grid(file, group)
        shape = grid.height, grid.width
        phase, coherence, components = (
            _dataset(file, f"{group}/{name}", shape).name
            for name in ("unwrappedPhase", "coherenceMagnitude", "connectedComponents")
        )
        version = file[_VERSION].asstr()[()] if _VERSION in file else ""
        mask = _dataset(file, f"{_UNWRAPPED}/mask", shape).name
        gunw = Gunw(path.absolute(), mask, version.split(".")[:2] == ["1", "1"])
        incidence = _cube(file, "incidenceAngle")
        looks = {name: _cube(file, key) for name, key in _LOOK.items() if key in file[_CUBE]}
        screens, empty = _screens(file, group, grid)
        provenance = _provenance(file, polarization)
        regions = {
            int(region)
            for window in grid.windows(2048)
            for region in np.unique(file[components][window.toslices()])
        } - set(NO_COMPONENT)
    notes = [f"{path} has no values in {name}, so it is not subtracted." for name in empty]
    if len(regions) > 1:
        notes.append(
            f"{path} was unwrapped in {len(regions)} separate regions, whose phases can differ by "
            "multiples of 2 pi. Each is given its own offset."
        )
    if elevation is None:
        which = "incidence and the troposphere" if "troposphere" in screens else "incidence"
        notes.append(f"With no elevation layer, {path} gives {which} at height 0.")
    common = str(path), grid, provenance, gunw
    raw = PhaseLayer("unwrapped_phase", *common, phase, components, screens, elevation)
    layers: list[Layer] = [
        GridLayer("coherence", *common, coherence),
        raw.with_corrections(CORRECTIONS),
        CubeLayer("incidence_angle", *common, incidence, elevation, np.pi / 180, to_ellipsoid=True),
        GridLayer(COMPONENT, *common, components, NO_COMPONENT, is_classes=True),
        *(CubeLayer(name, *common, cube, elevation) for name, cube in looks.items()),
    ]
    return Product(layers, notes, {"amplitude": f"A NISAR GUNW such as {path} has no amplitude."})


def _require_gunw(file: h5py.File, path: Path) -> None:
    if (band := file.get("/science/LSAR")) is None:
        raise SceneError(
            f"{path} is not a NISAR L-band product. Give each of its arrays as "
            f"{option('layers', {'NAME': f'{path}:VARIABLE'})}."
        )
    if "GUNW" not in band and (kinds := set(band) - {"identification"}):
        raise SceneError(
            f"{path} is a NISAR {min(kinds)}. Use the pair's GUNW, which is unwrapped and geocoded."
        )


def _dataset(file: h5py.File, name: str, shape: tuple[int, ...] | None = None) -> h5py.Dataset:
    if not isinstance(found := file.get(name), h5py.Dataset):
        raise SceneError(f"{file.filename} has no dataset {name}. Is it a whole NISAR L2 GUNW?")
    if shape is not None and found.shape != shape:
        raise SceneError(f"{file.filename}: {name} has shape {found.shape}, not {shape}.")
    return found


def _grid(file: h5py.File, group: str) -> Grid:
    x, y = (_dataset(file, f"{group}/{axis}Coordinates")[()] for axis in "xy")
    across, down = (float(_dataset(file, f"{group}/{axis}CoordinateSpacing")[()]) for axis in "xy")
    # The coordinates settle the direction, whichever sign the spacing was given.
    down = float(np.copysign(down, y[-1] - y[0])) if len(y) > 1 else down
    crs = CRS.from_epsg(int(_dataset(file, f"{group}/projection")[()]))
    return centres_grid(crs, (x[0], y[0]), (across, down), (len(y), len(x)))


def _cube(file: h5py.File, *names: str) -> Cube:
    """The sum of the cubes of these names."""
    axes = [_dataset(file, f"{_CUBE}/{name}")[()] for name in _CUBE_AXES]
    parts = (_dataset(file, f"{_CUBE}/{name}", tuple(map(len, axes)))[()] for name in names)
    return Cube(np.sum([without_fill(part, ()) for part in parts], axis=0), axes)


def _screens(file: h5py.File, group: str, grid: Grid) -> tuple[dict[str, Cube | str], list[str]]:
    """The screens by correction, and the datasets that the processor left all fill."""
    empty = []

    def is_held(name: str) -> bool:
        if name not in file:
            return False
        screen = _dataset(file, name)
        strips = (screen[top : top + 512] for top in range(0, len(screen), 512))
        if any(np.isfinite(without_fill(strip, ())).any() for strip in strips):
            return True
        empty.append(name.rpartition("/")[2])
        return False

    screens: dict[str, Cube | str] = {}
    if is_held(ionosphere := f"{group}/ionospherePhaseScreen"):
        screens["ionosphere"] = _dataset(file, ionosphere, (grid.height, grid.width)).name
    for correction, names in _CUBE_SCREENS.items():
        if held := [name for name in names if is_held(f"{_CUBE}/{name}")]:
            screens[correction] = _cube(file, *held)
    return screens, empty


def _provenance(file: h5py.File, polarization: str) -> Provenance:
    starts = (_dataset(file, _START.format(each)) for each in ("reference", "secondary"))
    return Provenance(
        sensor="NISAR",
        wavelength=round(_LIGHT_SPEED / float(_dataset(file, f"{_BAND}/centerFrequency")[()]), 9),
        polarization=polarization,
        dates=tuple(start.asstr()[()][:19] for start in starts),
    )
