import dask
import numpy as np
import pytest
import rasterio
import xarray as xr

import snowdepth
from snowdepth import SnowdepthError, evaluate_map, map_scene, open_scene
from snowdepth.features.derivations import Derivation
from snowdepth.features.provenance import Provenance
from tests.fakes import DATES, RADAR, publish_fake
from tests.scenes.rasters import UTM, grid_at, opened, radar_layers, read_bands, write_raster

# rioxarray's own.
pytestmark = pytest.mark.filterwarnings("ignore:Use `@` matmul:PendingDeprecationWarning")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return radar_layers(tmp_path_factory.mktemp("radar"))


@pytest.fixture
def layers(files):
    return xr.Dataset({name: opened(path) for name, path in files.items()})


@pytest.fixture(scope="module")
def expected(files, fake, tmp_path_factory):
    path = tmp_path_factory.mktemp("map") / "map.tif"
    return read_bands(map_scene(open_scene(layers=files), fake, path).map)


def bands(answers):
    return answers.to_dataarray().values


def never(*graph, **options):
    raise AssertionError("computed too early")


def test_every_way_to_a_dataset_gives_the_geotiffs_map(fake, layers, expected, tmp_path):
    path = map_scene(open_scene(layers), fake, tmp_path / "depth.nc").map
    in_memory = map_scene(open_scene(layers=dict(layers)), fake, window_size=16)
    in_memory.to_netcdf(tmp_path / "saved.nc", engine="h5netcdf")
    stored = [xr.load_dataset(each, engine="h5netcdf") for each in (path, tmp_path / "saved.nc")]
    for answers in (fake.predict(layers), in_memory, *stored):
        np.testing.assert_array_equal(bands(answers.drop_vars("spatial_ref")), expected)
        assert answers.rio.crs == UTM and answers.rio.transform() == grid_at()
        assert answers.snow_depth.units == "m" and answers.status.dtype == np.uint8
        assert answers.attrs["scene_dates"] == "/".join(DATES)
    points = tmp_path / "probes.csv"
    x, y = float(layers.x[3]), float(layers.y[2])
    points.write_text(f"x,y,snow_depth\n{x},{y},{expected[0, 2, 3] + 0.1}\n")
    scored = evaluate_map(path, points=points)
    assert scored.scores.rmse == pytest.approx(0.1, abs=1e-5) and scored.interval_coverage == 1
    in_memory.rio.to_raster(tmp_path / "saved.tif")
    for same in tmp_path / "saved.tif", in_memory:
        again = evaluate_map(same, points=points)
        assert (again.scores, again.interval_coverage) == (scored.scores, 1)


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data.sortby("y"),
        lambda data: data.transpose("x", "y", ...),
        lambda data: data.isel(x=slice(5, 50, 2), y=slice(3, None)),
        lambda data: data.rename(unwrapped_phase="phase").assign(snow_depth=data.coherence),
        lambda data: data.assign(
            incidence_angle=np.degrees(data.incidence_angle).assign_attrs(units="degrees")
        ),
    ],
)
def test_a_dataset_as_people_hold_it_keeps_its_coordinates(fake, layers, change, tmp_path):
    given = change(layers)
    answers = fake.predict(given)
    assert answers.x.equals(given.squeeze().x) and answers.y.equals(given.squeeze().y)
    xr.testing.assert_allclose(answers, fake.predict(layers).sel(x=given.x, y=given.y), atol=1e-5)
    grid = open_scene(given).grid
    assert grid.transform @ (0.5, 0.5) == (given.x[0], given.y[0])
    assert answers.x.units == "m" and not given.x.attrs
    answers.to_netcdf(tmp_path / "saved.nc")
    with rasterio.open(f"NETCDF:{tmp_path}/saved.nc:snow_depth") as saved:  # as a GIS sees it
        assert saved.xy(0, 0) == (given.x[0], given.y.max())


def test_packed_values_and_fills_are_read_as_from_the_file(tmp_path):
    options = {"dtype": "int16", "nodata": -1, "scales": [0.5], "units": ["ft"]}
    path = write_raster(tmp_path / "dem.tif", [[6000, -1], [6002, 6004]], **options)
    for array in (opened(path), opened(path, mask_and_scale=True)):
        found = open_scene(layers={"dem": array}).read()
        np.testing.assert_allclose(found, open_scene(layers={"dem": path}).read())


def test_longitude_and_latitude_need_no_crs(fake):
    places = {"lat": np.float32([39, 39.0001, 39.0002]), "lon": np.float32([-108, -107.9999])}
    variables = {name: (("lat", "lon"), np.full((3, 2), value)) for name, value in RADAR.items()}
    answers = fake.predict(xr.Dataset(variables, places, {"scene_dates": DATES}))
    assert (answers.snow_depth == 1).all() and answers.rio.crs == "EPSG:4326"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data.drop_vars("spatial_ref"), "no CRS"),
        (lambda data: data.isel(x=[0, 1, 5]), "not evenly spaced"),
        (lambda data: data.expand_dims(time=2), r"isel\(time=0\)"),
        (lambda data: data.drop_vars("coherence"), "lacks coherence"),
        (lambda data: data.assign(incidence_angle=data.incidence_angle * 57), "degrees"),
        (
            lambda data: data.drop_attrs().rio.write_crs(UTM).assign_attrs(scene_dates="2021/2022"),
            "from another",
        ),
    ],
)
def test_a_dataset_meets_the_guards_of_a_map(fake, layers, change, message):
    for given in (change(layers), change(layers).chunk(x=32)):
        with pytest.raises(SnowdepthError, match=message):
            fake.predict(given).compute()


def test_dask_waits_and_its_chunks_change_nothing(layers, tmp_path):
    local = Derivation(layer="unwrapped_phase", kind="local", metres=50)
    scene = Provenance(dates=DATES, grid_spacing=20)
    publish_fake(tmp_path, centre={local.name: 0, "coherence": 0.85}, derived=[local], scene=scene)
    model = snowdepth.load("fake", tmp_path)
    with dask.config.set(scheduler=never):
        lazy = model.predict(layers.chunk(x=25, y=15), explain=True)
    assert lazy.snow_depth.chunks == ((15, 15, 10), (25, 25, 10))
    xr.testing.assert_identical(lazy.compute(), model.predict(layers, explain=True))
    coarse = map_scene(open_scene(layers), model).snow_depth.values
    np.testing.assert_array_equal(lazy.snow_depth, coarse.repeat(2, 0).repeat(2, 1))


def test_stations_are_rows(fake):
    stations = xr.Dataset(
        {
            **RADAR,
            "amplitude": (("station", "time"), [[0.2, 0.3], [5, np.nan]]),
            "incidence_angle": ("station", np.degrees([0.8, 0.8]), {"units": "degrees"}),
        },
        {"station": ["a", "b"]},
    )
    with dask.config.set(scheduler=never):
        lazy = fake.predict(stations.chunk(station=1))
    xr.testing.assert_identical(lazy.compute(), fake.predict(stations))
    assert lazy.snow_depth.sel(station="a").values.tolist() == [1, 1.1]
    assert lazy.status.values.tolist() == [[0, 0], [1, 2]]
    other = fake.predict(stations.assign_attrs(scene_dates="2021/2022"), explain=True)
    assert "another pair" in other.reason.values[0, 0]


def test_a_map_names_the_layer_that_emptied_it(fake, layers):
    layers["amplitude"][0, :10] = 5
    for name in layers:
        layers[name][0, -10:] = np.nan
    notes = map_scene(open_scene(layers), fake).notes
    assert "No depth for 600 of 1,800 pixels: amplitude is beyond its training range" in notes


def test_a_dataset_or_a_name_is_not_taken_for_a_scene_or_a_model(layers, fake):
    with pytest.raises(SnowdepthError, match=r"open_scene.*not a Dataset and a Model"):
        map_scene(layers, fake)
    with pytest.raises(SnowdepthError, match=r"load.*not a Scene and a str"):
        map_scene(open_scene(layers), "fake")
