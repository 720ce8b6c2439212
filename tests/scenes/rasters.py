"""Small simulated rasters and radar products, written as the real ones are."""

import h5py
import numpy as np
import rasterio
from affine import Affine
from click.testing import CliRunner

from snowdepth.cli.main import root
from tests.fakes import RADAR

UTM = "EPSG:32612"
WEST, NORTH = 750_000, 4_330_000


def run(*arguments):
    return CliRunner().invoke(root, list(map(str, arguments)), catch_exceptions=False)


def flags(layers):
    return [f"--layer={name}={path}" for name, path in layers.items()]


def grid_at(size=10, west=WEST, north=NORTH):
    return Affine(size, 0, west, 0, -size, north)


def write_raster(path, pixels, transform=None, crs=UTM, dtype="float32", tags=None, **options):
    """`scales`, `offsets`, `units`, `descriptions` and `mask` go to the bands."""
    bands = np.array(pixels, dtype, ndmin=3)
    later = {
        k: options.pop(k) for k in ("scales", "offsets", "units", "descriptions") if k in options
    }
    mask = options.pop("mask", None)
    count, height, width = bands.shape
    with rasterio.open(
        path, "w", "GTiff", width, height, count, crs, transform or grid_at(), dtype, **options
    ) as dataset:
        dataset.update_tags(**(tags or {}))
        for name, values in later.items():
            setattr(dataset, name, values)
        dataset.write(bands)
        if mask is not None:
            dataset.write_mask(np.array(mask, bool))
    return path


def read_bands(path):
    with rasterio.open(path) as dataset:
        return dataset.read()


def radar_layers(folder, shape=(40, 60), **options):
    """The four radar features, scattered about the centre of the fake model."""
    random = np.random.default_rng(0)
    return {
        name: write_raster(
            folder / f"{name}.tif", centre + random.uniform(-0.1, 0.1, shape), **options
        )
        for name, centre in RADAR.items()
    }


def annotation(prefix, rows, columns, north=39.1, west=-108.1, step=0.0001):
    keys = {"set_rows": rows, "set_cols": columns, "row_addr": north, "col_addr": west}
    keys |= {"row_mult": -step, "col_mult": step}
    return "".join(f"{prefix}.{key}   (unit)  = {value} ; comment\n" for key, value in keys.items())


PASSES = """Center Wavelength (cm) = 23.8403545
Polarization (&) = HH
Start Time of Acquisition for Pass 1 (&) = 1-Feb-2020 02:13:16 UTC
Start Time of Acquisition for Pass 2 (&) = 12-Feb-2020 16:47:20 UTC
"""


def write_uavsar(folder, shape=(20, 30)):
    """An interferogram, and a PolSAR product whose incidence is on a wider, coarser grid."""
    (folder / "pair.ann").write_text(annotation("grd", *shape) + PASSES)
    for ending, name in {"amp1": "amplitude", "cor": "coherence", "unw": "unwrapped_phase"}.items():
        np.full(shape, RADAR[name], "<f4").tofile(folder / f"pair.{ending}.grd")
    (folder / "polsar.ann").write_text(annotation("inc", 25, 35, 39.101, -108.101, 0.0002))
    np.tile(0.7 + 0.01 * np.arange(35), (25, 1)).astype("<f4").tofile(folder / "polsar.inc")
    return folder / "pair.ann", folder / "polsar.ann"


GUNW = "/science/LSAR/GUNW"
UNWRAPPED = f"{GUNW}/grids/frequencyA/unwrappedInterferogram"


def cube_degrees(height, y, x):
    return 35 + 0.0004 * height + 0.0002 * (NORTH - y) + 0.001 * (x - WEST)


def write_gunw(path, polarization="HH", shape=(6, 8), changes=None):
    """A GUNW built from the specification's tables. `changes` replace datasets; None drops one."""
    group, cube = f"{UNWRAPPED}/{polarization}", f"{GUNW}/metadata/radarGrid"
    heights = np.arange(-500.0, 4001, 500)
    y, x = NORTH + 500 - 500.0 * np.arange(5), WEST - 500 + 500.0 * np.arange(5)
    start = "/science/LSAR/identification/{}ZeroDopplerStartTime".format
    datasets = {
        f"{group}/unwrappedPhase": np.full(shape, -8.8, np.float32),
        f"{group}/coherenceMagnitude": np.full(shape, 0.85, np.float32),
        f"{group}/connectedComponents": np.ones(shape, np.uint16),
        f"{UNWRAPPED}/mask": np.full(shape, 11, np.uint8),
        f"{group}/xCoordinates": WEST + 40 + 80.0 * np.arange(shape[1]),
        f"{group}/yCoordinates": NORTH - 40 - 80.0 * np.arange(shape[0]),
        f"{group}/xCoordinateSpacing": 80.0,
        f"{group}/yCoordinateSpacing": -80.0,
        f"{group}/projection": np.uint32(32612),
        f"{GUNW}/grids/frequencyA/centerFrequency": 1.239e9,
        f"{cube}/incidenceAngle": cube_degrees(*np.ix_(heights, y, x)).astype(np.float32),
        f"{cube}/heightAboveEllipsoid": heights,
        f"{cube}/yCoordinates": y,
        f"{cube}/xCoordinates": x,
        start("reference"): np.bytes_("2026-01-05T12:30:00.000000000"),
        start("secondary"): np.bytes_("2026-01-17T12:30:01.000000000"),
    }
    with h5py.File(path, "w") as file:
        for name, data in datasets.items():
            if (data := (changes or {}).get(name.rpartition("/")[2], data)) is not None:
                file[name] = data
    return path
