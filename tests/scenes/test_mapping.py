import json
import resource
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import rasterio
import rasterio.shutil
from matplotlib.image import imread
from numpy.testing import assert_array_equal
from rasterio.warp import transform

import snowdepth
from snowdepth import SnowdepthError, map_scene, open_scene
from snowdepth.answers import STATUS_NAMES
from snowdepth.features.provenance import Provenance
from tests.fakes import DATES, publish_fake
from tests.scenes.rasters import (
    NORTH,
    UTM,
    WEST,
    flags,
    grid_at,
    radar_layers,
    read_bands,
    run,
    write_gunw,
    write_raster,
    write_uavsar,
)


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "map.tif"


def test_every_pixel_equals_predict_whatever_the_window(tmp_path, out):
    """With a shipped forest, and layers a column short, a zone away, finer and coarser."""
    model, random = snowdepth.load("radar-forest"), np.random.default_rng(0)
    (west,), (north,) = transform(UTM, "EPSG:32613", [WEST - 50], [NORTH + 50])
    phase = random.uniform(-9, -8, (70, 90))
    phase[:35, :35], phase[50, :9] = np.nan, 4
    amplitude = random.uniform(0.1, 0.2, (70, 89))
    amplitude[60, 60] = -1
    layers = {
        "phase": write_raster(tmp_path / "a.tif", phase),
        "amp": write_raster(tmp_path / "b.tif", amplitude),
        "cor": write_raster(
            tmp_path / "c.tif",
            random.uniform(0.7, 0.9, (300, 300)),
            grid_at(4, west, north),
            "EPSG:32613",
        ),
        "inc_deg": write_raster(tmp_path / "d.tif", random.uniform(40, 50, (40, 40)), grid_at(27)),
    }
    scene = open_scene(layers=layers)
    frame = pd.DataFrame(scene.read().reshape(4, -1).T, columns=list(scene.layers))
    for size, extrapolate in (512, False), (33, False), (16, True):
        expected = model.predict(frame, extrapolate=extrapolate)
        summary = map_scene(
            scene,
            model,
            out,
            window_size=size,
            extrapolate=extrapolate,
            overwrite=True,
            transfer=True,
        )
        assert summary.pixels == expected.status.value_counts().to_dict()
        assert summary.pixels["ok"] > 4000
        expected["status"] = list(map(STATUS_NAMES.index, expected.status))
        assert_array_equal(read_bands(out).reshape(4, -1).T, expected.to_numpy(np.float32))


def test_the_file_is_a_labelled_cog_with_a_quick_look(tmp_path, out, fake_folder):
    layers = radar_layers(tmp_path, (520, 1030))
    phase = read_bands(layers["unwrapped_phase"])
    phase[0, :260, ::3] += 2 * np.pi
    phase[0, :260, 1::3] = np.nan
    write_raster(layers["unwrapped_phase"], phase)
    result = run("map", *flags(layers), "--models-dir", fake_folder, "-o", out)
    assert ["ok", "356,980", "66.7%"] in [line.split() for line in result.stdout.splitlines()]
    with rasterio.open(out) as dataset:
        assert dataset.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        assert dataset.descriptions == ("snow_depth", "lower", "upper", "status")
        assert dataset.units[:3] == ("m", "m", "m") and np.isnan(dataset.nodata)
        assert (dataset.crs, dataset.transform) == (UTM, grid_at())
        assert {
            "model": "fake",
            "model_version": "1",
            "units": "m",
        }.items() <= dataset.tags().items()
    with rasterio.open(out, overview_level=1) as overview:
        depth, _, _, status = overview.read()
    assert set(np.unique(status)) == {0, 1, 2}
    assert_array_equal(np.isnan(depth), status != 0)
    assert imread(out.with_suffix(".png")).std() > 0.1
    assert sorted(path.name for path in out.parent.iterdir()) == ["map.png", "map.tif"]


def test_a_tile_with_no_data_at_all(tmp_path, out, fake):
    layers = radar_layers(tmp_path)
    write_raster(layers["coherence"], np.full((40, 60), -9999))
    summary = map_scene(open_scene(layers=layers), fake, out)
    assert summary.pixels["missing"] == 2400 and "empty" in summary.notes[-1]
    assert np.isnan(read_bands(out)[:3]).all()


def test_another_interferogram_is_refused_unless_transferred(tmp_path, out):
    command = ["map", *write_uavsar(tmp_path), "--model", "radar-linear", "-o", out, "--json"]
    refused = run(*command)
    assert refused.exit_code == 1 and not list(out.parent.iterdir())
    assert all(part in refused.stderr for part in ("2017-02", "2020-02-01", "--transfer"))
    assert "do not hold here" in json.loads(run(*command, "--transfer").stdout)["notes"][0]


@pytest.mark.parametrize(
    ("fields", "caution"),
    [
        ({"scene": Provenance(grid_spacing=2, dates=DATES)}, "spacing=2"),
        ({"scene": Provenance(simulated=True, dates=DATES)}, "SIMULATED"),
        ({}, "do not widen"),
        ({"beats_mean": False}, "no better than the mean"),
    ],
)
def test_cautions_are_told_and_kept_in_the_map(tmp_path, out, fields, caution):
    publish_fake(tmp_path / "models", **fields)
    model = snowdepth.load("fake", tmp_path / "models")
    notes = map_scene(open_scene(layers=radar_layers(tmp_path)), model, out).notes
    with rasterio.open(out) as dataset:
        assert caution in " ".join(notes) == dataset.tags()["notes"]


def test_a_model_with_no_record_of_its_phase_needs_both_dates(tmp_path, out, fake):
    untagged = flags(radar_layers(tmp_path, tags={}))
    refused = run("map", *untagged, "--model", "radar-linear", "-o", out)
    assert refused.exit_code == 1 and "--transfer" in refused.stderr
    assert "Grand Mesa" in (card := run("models", "show", "radar-linear").stdout)
    assert "only for the radar passes that it was trained on (UAVSAR, 2017-02)" in card


@pytest.mark.parametrize(("corrections", "depth"), [((), 1), (("ionosphere",), 0.5)])
def test_a_map_subtracts_the_screens_that_the_models_rows_had(tmp_path, out, corrections, depth):
    screen = {"ionospherePhaseScreen": np.full((6, 8), 0.5, np.float32)}
    scene = open_scene(write_gunw(tmp_path / "a.h5", changes=screen))
    trained = scene.provenance.model_copy(update={"corrections": corrections})
    publish_fake(tmp_path / "models", centre={"unwrapped_phase": -8.8}, scene=trained)
    map_scene(scene, snowdepth.load("fake", tmp_path / "models"), out)
    assert read_bands(out)[0] == pytest.approx(depth, abs=1e-5)


def test_a_model_that_was_given_coordinates_as_features(tmp_path, out):
    publish_fake(tmp_path / "models", centre={"x": WEST + 15.0, "elevation": 3000.0})
    scene = open_scene(layers={"dem": write_raster(tmp_path / "dem.tif", [[3000, 3000]])})
    map_scene(scene, snowdepth.load("fake", tmp_path / "models"), out)
    assert_array_equal(read_bands(out)[0], [[np.nan, 1]])


def test_nothing_is_replaced_without_the_flag(tmp_path, out, fake):
    layers = radar_layers(tmp_path)
    scene = open_scene(layers=layers)
    for path in out, out.with_suffix(".png"):
        path.write_text("mine")
        with pytest.raises(SnowdepthError, match=rf"{path.name} exists.*overwrite=True"):
            map_scene(scene, fake, out)
        assert [each.read_text() for each in out.parent.iterdir()] == ["mine"]
        path.unlink()
    with pytest.raises(SnowdepthError, match="one of the inputs"):
        map_scene(scene, fake, layers["coherence"], overwrite=True)
    with pytest.raises(SnowdepthError, match=r"must end in \.tif"):
        map_scene(scene, fake, out.with_suffix(".png"))


# The command signals itself, since a signal from outside could come after it has finished.
INTERRUPTED = """
import signal
from snowdepth.cli.main import main
from snowdepth.scenes.writers.quick_look import QuickLook

# A shell's background job ignores Ctrl-C, and so would its children.
signal.signal(signal.SIGINT, signal.default_int_handler)
QuickLook.{step} = lambda *arguments, **keywords: signal.raise_signal(signal.{stop})
main()
"""


@pytest.mark.parametrize(("stop", "step"), [("SIGINT", "add"), ("SIGTERM", "save")])
def test_an_interrupted_map_leaves_the_old_one_alone(tmp_path, out, fake_folder, stop, step):
    out.write_text("mine")
    command = [sys.executable, "-c", INTERRUPTED.format(stop=stop, step=step), "map"]
    command += [*flags(radar_layers(tmp_path)), "--models-dir", fake_folder, "--window-size", "16"]
    done = subprocess.run([*command, "-o", out, "--overwrite"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.split()[-1]) == (1, "Aborted!")
    assert "Traceback" not in done.stderr
    assert [each.read_text() for each in out.parent.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("module", "step", "share"),
    [(rasterio, "open", 0.5), (rasterio.shutil, "copy", 0.5), (rasterio.shutil, "copy", 0.999)],
)
def test_a_disk_that_fills_gives_an_error_and_no_map(
    tmp_path, out, fake, monkeypatch, module, step, share
):
    scene = open_scene(layers=radar_layers(tmp_path, (600, 600)))
    size = map_scene(scene, fake, tmp_path / "whole.tif").map.stat().st_size
    original, limits = getattr(module, step), resource.getrlimit(resource.RLIMIT_FSIZE)

    def with_little_room(*arguments, **options):
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(share * size), limits[1]))
        return original(*arguments, **options)

    monkeypatch.setattr(module, step, with_little_room)
    try:
        with pytest.raises(SnowdepthError, match="disk full"):
            map_scene(scene, fake, out)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(out.parent.iterdir())
