import pickle
import re
import shlex

import h5py
import numpy as np
import pytest
import rasterio.shutil
import rioxarray  # noqa: F401
import xarray as xr
from click.testing import CliRunner
from numpy.testing import assert_allclose
from rasterio.rio.main import main_group

from snowdepth import SnowdepthError, open_scene
from tests.scenes.rasters import NORTH, UTM, WEST, grid_at, run, write_gunw, write_raster

PIXELS = np.arange(1, 13, dtype="f4").reshape(3, 4)


def write_netcdf(path, names=("dem", "trees"), crs=UTM):
    axes = {"x": WEST + 5.0 + 10 * np.arange(4), "y": NORTH - 5.0 - 10 * np.arange(3)}
    variables = {name: (("y", "x"), PIXELS * n, {"units": "cm"}) for n, name in enumerate(names, 1)}
    data = xr.Dataset(variables, axes, {"scene_dates": "2021-02-03/2021-02-15"})
    data = data.rio.write_crs(UTM).rio.write_coordinate_system().drop_vars("spatial_ref")
    for name in names:
        data[name].encoding = {}
    (data.rio.write_crs(crs) if crs else data).to_netcdf(path)
    return path


def write_mintpy(path, **attributes):
    with h5py.File(path, "w") as file:
        file["height"], file["incidenceAngle"] = PIXELS, 40 + PIXELS
        file.attrs.update(FILE_TYPE="geometry", UNIT="m", **attributes)
    return path


CORNER = {"X_FIRST": str(WEST), "Y_FIRST": str(NORTH), "X_STEP": "10", "Y_STEP": "-10"}


@pytest.mark.parametrize(
    ("names", "source", "times"),
    [
        (("dem", "trees"), "a.nc:trees", 2),
        (("dem", "trees"), "a.nc:trees:1", 2),
        (("dem", "trees"), "NETCDF:a.nc:trees", 2),
        (("trees", "dem"), "a.nc", 2),
        (("trees",), "a.nc:trees", 1),
        (("trees",), "a.nc", 1),
    ],
)
def test_a_netcdf_variable(tmp_path, monkeypatch, names, source, times):
    monkeypatch.chdir(tmp_path)
    write_netcdf("a.nc", names)
    scene = pickle.loads(pickle.dumps(open_scene(layers={"elevation": source})))
    if not source.startswith("NETCDF"):
        monkeypatch.chdir("/")
    assert_allclose(scene.read()[0], PIXELS * times / 100)
    assert (scene.grid.transform, scene.passes[1].day) == (grid_at(), 15)


def test_a_variable_that_is_not_there(tmp_path):
    file = write_netcdf(tmp_path / "a.nc")
    for source in file, f"{file}:phase":
        with pytest.raises(SnowdepthError, match=r"a\.nc:VARIABLE, from: dem, trees"):
            open_scene(layers={"phase": source})


def saved_after(change, path):
    """As rioxarray holds a GeoTIFF: with its transform, and coordinates that have no attributes."""
    data = xr.load_dataset(write_netcdf(path), decode_coords="all").rio.write_transform(grid_at())
    data.x.attrs = data.y.attrs = {}
    change(data).to_netcdf(path)
    return f"{path}:dem"


@pytest.mark.parametrize(
    "picks", [{"y": [2, 1, 0]}, {"x": [3, 2, 1, 0]}, {"x": [2, 3], "y": [1, 2]}, {"x": [0, 2]}]
)
def test_netcdf_lies_at_its_coordinates_whatever_transform_it_kept(tmp_path, picks):
    source = saved_after(lambda data: data.isel(picks), tmp_path / "a.nc")
    heights, x, y = open_scene(layers={"dem": source}).read(["elevation", "x", "y"])
    assert_allclose(
        heights, PIXELS[(NORTH - y).astype(int) // 10, (x - WEST).astype(int) // 10] / 100
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data.transpose("x", "y"), "y is the last dimension"),
        (lambda data: data.isel(x=[0, 1, 2]).transpose("x", "y"), "y is the last dimension"),
        (lambda data: data.isel(x=[0, 2, 1, 3]), "x is not evenly spaced"),
        (lambda data: data.isel(y=[2]), "only one row or column"),
        (lambda data: data.isel(x=[2]), "only one row or column"),
    ],
)
def test_netcdf_that_gdal_would_misplace_is_refused(tmp_path, change, cause):
    with pytest.raises(SnowdepthError, match=cause):
        open_scene(layers={"dem": saved_after(change, tmp_path / "a.nc")})


def test_netcdf_in_longitude_and_latitude(tmp_path):
    axes = {
        "lat": ("lat", [39.0, 39.1, 39.2], {"units": "degrees_north"}),
        "lon": ("lon", [-108.0, -107.9, -107.8, -107.7], {"units": "degrees_east"}),
    }
    xr.Dataset({"z": (("lat", "lon"), PIXELS)}, axes).to_netcdf(tmp_path / "a.nc")
    pixels = open_scene(layers={"dem": f"{tmp_path}/a.nc:z"}).read(["elevation", "latitude"])
    assert_allclose(pixels[:, :, 0], [[9, 5, 1], [39.2, 39.1, 39.0]])


@pytest.mark.parametrize("crs", [{"EPSG": "32612"}, {"EPSG": "None", "UTM_ZONE": "12N"}])
@pytest.mark.parametrize("source", ["HDF5:{}://incidenceAngle", "{}:incidenceAngle", "{}"])
def test_mintpy_states_its_grid_in_attributes(tmp_path, crs, source):
    file = write_mintpy(tmp_path / "geometry.h5", **CORNER, **crs)
    scene = open_scene(layers={"inc_deg": source.format(file)})
    assert (scene.grid.transform, scene.grid.crs) == (grid_at(), UTM)
    assert_allclose(scene.read()[0], np.radians(40 + PIXELS))
    assert not scene.incidence_is_local


@pytest.mark.parametrize("kind", ["GTiff", "COG", "AAIGrid", "netCDF", "MintPy"])
def test_the_advice_for_a_missing_crs_works(tmp_path, kind):
    (folder := tmp_path / "my data").mkdir()
    bare = write_raster(tmp_path / "bare.tif", PIXELS, crs=None)
    source, unit = folder / "a", 1
    if kind == "netCDF":
        source, unit = f"{write_netcdf(folder / 'a.nc', crs=None)}:dem", 0.01
    elif kind == "MintPy":
        source = f"{write_mintpy(folder / 'a.h5', **CORNER)}:height"
    else:
        rasterio.shutil.copy(bare, source, driver=kind)
    with pytest.raises(SnowdepthError, match="has no CRS") as refusal:
        open_scene(layers={"dem": source})
    advice = shlex.split(str(refusal.value).partition(": ")[2].replace("EPSG:CODE", UTM))
    if advice[0] == "rio":
        assert CliRunner().invoke(main_group, advice[1:]).exit_code == 0
    else:
        (source,) = advice
    scene = open_scene(layers={"dem": source})
    assert (scene.grid.transform, scene.grid.crs) == (grid_at(), UTM)
    assert_allclose(scene.read()[0], PIXELS * unit)


def test_a_refusal_names_what_the_input_is(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_mintpy("radar.h5")
    write_gunw("gunw.h5")
    write_raster("a.tif", PIXELS)
    write_raster("beside.tif", PIXELS, grid_at(west=WEST + 1000))
    write_raster("cm.tif", PIXELS * 40)
    write_raster("swe_50m.tif", PIXELS)
    with h5py.File("rslc.h5", "w") as file:
        file.create_group("science/LSAR/RSLC")
    for name in ("probes.csv", "pair.ann", "pair.unw"):
        (tmp_path / name).write_text("site,depth\nA,1\n")
    for arguments, cause in {
        "radar.h5": "not a NISAR L-band product.*--layer NAME=radar.h5:VARIABLE",
        "rslc.h5": "is a NISAR RSLC",
        "probes.csv": "it is a table",
        "-l dem=radar.h5:height": "geocode it first",
        "-l phase=gunw.h5": "is a NISAR GUNW. Give it by itself",
        "-l phase=pair.ann": "as a product",
        "-l phase=pair.unw": "ground-range files",
        "-l phase=a.tif --target probes.csv": "Depths at points go to --points",
        "-l phase=a.tif --target beside.tif": "1 km apart, so they show different ground",
        "-l phase=a.tif --target cm.tif": "named as snow_depth_cm=cm.tif",
        "-l phase=a.tif --target swe_50m.tif": "holds water and not depth",
    }.items():
        result = run("sample", "--target", "a.tif", *arguments.split(), "-o", "a.csv")
        assert re.search(cause, result.stderr), result.stderr
