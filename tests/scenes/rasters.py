"""Small simulated rasters and radar products, written as the real ones are."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import rasterio
import rioxarray
from affine import Affine
from click.testing import CliRunner

from snowdepth.cli.main import root
from tests.fakes import DATES, RADAR

UTM = "EPSG:32612"
WEST, NORTH = 750_000, 4_330_000
# Among the real data.
PROBES = "lidar/SnowEx2020_SnowDepths_COGM_alldepths_v01.csv"
MOSAIC = "lidar/ASO_GrandMesa_Mosaic_2020Feb1-2_snowdepth_50m.tif"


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


def write_map(path, values, half_width=0.2, name="snow_depth", status=0, **options):
    values = np.asarray(values, float)
    bands = [
        values,
        values - half_width,
        values + half_width,
        np.where(np.isnan(values), 2, status),
    ]
    return write_raster(path, bands, descriptions=(name, "lower", "upper", "status"), **options)


def read_bands(path):
    with rasterio.open(path) as dataset:
        return dataset.read()


def radar_layers(folder, shape=(40, 60), **options):
    """The four radar features, scattered about the centre of the fake model, and of its pair."""
    options = {"tags": {"scene_dates": "/".join(DATES)}, **options}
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
    """A GUNW built from the specification's tables. `changes` replace datasets; None drops one.

    It has screens and a version only if `changes` give them. A cube may be given as a function of
    height, y and x. The sensor is due west.
    """
    group, cube = f"{UNWRAPPED}/{polarization}", f"{GUNW}/metadata/radarGrid"
    heights = np.arange(-500.0, 4001, 500)
    down, across = (500.0 * np.arange(max(5, 4 + count * 80 // 500)) for count in shape)
    y, x = NORTH + 500 - down, WEST - 500 + across
    degrees = cube_degrees(*np.ix_(heights, y, x))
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
        f"{cube}/incidenceAngle": degrees.astype(np.float32),
        f"{cube}/losUnitVectorX": -np.sin(np.radians(degrees)).astype(np.float32),
        f"{cube}/losUnitVectorY": np.zeros(degrees.shape, np.float32),
        f"{group}/ionospherePhaseScreen": None,
        f"{cube}/wetTroposphericPhaseScreen": None,
        f"{cube}/hydrostaticTroposphericPhaseScreen": None,
        f"{cube}/slantRangeSolidEarthTidesPhase": None,
        "/science/LSAR/identification/productSpecificationVersion": None,
        f"{cube}/heightAboveEllipsoid": heights,
        f"{cube}/yCoordinates": y,
        f"{cube}/xCoordinates": x,
        start("reference"): np.bytes_("2026-01-05T12:30:00.000000000"),
        start("secondary"): np.bytes_("2026-01-17T12:30:01.000000000"),
    }
    with h5py.File(path, "w") as file:
        for name, data in datasets.items():
            if (data := (changes or {}).get(name.rpartition("/")[2], data)) is not None:
                if callable(data):
                    data = np.broadcast_to(data(*np.ix_(heights, y, x)), degrees.shape)
                file[name] = data
    return path


HYP3 = "S1AA_20210203T131820_20210215T131821_VVP012_INT80_G_ueF_0000"


def write_hyp3(folder, shape=(6, 8), changes=None, name=HYP3, zipped=False):
    """The folder or zip `name`, of 80 m pixels, with a sensor due west at an incidence of 0.7528.

    `changes` replace files by their ending, with a number or an array; None drops one.
    """
    files = {"unw_phase": -8.8, "corr": 0.85, "amp": 0.04, "dem": 3000, "water_mask": 1}
    files |= {"lv_theta": 0.818, "lv_phi": np.pi} | (changes or {})
    (product := folder / name).mkdir(parents=True)
    for ending, pixels in files.items():
        if pixels is not None:
            kind = {"dtype": "uint8"} if ending in ("water_mask", "conncomp") else {"nodata": 0}
            path = product / f"{name}_{ending}.tif"
            write_raster(path, np.broadcast_to(pixels, shape), grid_at(80), **kind)
    (product / f"{name}.txt").write_text(
        "".join(
            f"{which} Granule: S1A_IW_SLC__1SDV_{time}_{time}_000000_000000_0000\n"
            for which, time in zip(("Reference", "Secondary"), name.split("_")[1:3], strict=False)
        )
    )
    if zipped:
        archive = Path(shutil.make_archive(product, "zip", folder, name))
        shutil.rmtree(product)
        return archive
    return product


def opened(path, **options):
    with rioxarray.open_rasterio(path, **options) as array:
        return array.load()
