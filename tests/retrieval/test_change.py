import json

import numpy as np
import pandas as pd
import pytest
import rasterio

from snowdepth import SnowdepthError, open_scene, retrieve_change, retrieve_season
from snowdepth.features.dry_snow import UAVSAR_WAVELENGTH, phase_per_swe
from snowdepth.scenes.grid import WGS84
from tests.scenes.rasters import (
    flags,
    grid_at,
    read_bands,
    run,
    write_gunw,
    write_hyp3,
    write_raster,
    write_uavsar,
)

SHAPE = (40, 60)
ROWS, COLUMNS = np.mgrid[: SHAPE[0], : SHAPE[1]]
TRUTH = 0.001 * (COLUMNS - 10.0)  # a loss in the west
INCIDENCE = 0.4 + 0.015 * ROWS
PLACES = [(5, 15), (10, 50), (15, 30), (25, 20), (30, 45), (35, 55)]
TAGS = {"scene_dates": "2021-02-03/2021-02-10", "scene_wavelength": str(UAVSAR_WAVELENGTH)}


def stations_on(scene, truth, places, days=("2021-02-03", "2021-02-10")):
    rows, columns = np.transpose(places)
    longitude, latitude = scene.grid.coordinates(columns + 0.5, rows + 0.5, WGS84)
    first = pd.DataFrame(
        {"longitude": longitude, "latitude": latitude, "date": days[0], "swe": 0.3}
    )
    first["station"] = [f"s{number}" for number in range(len(places))]
    return pd.concat([first, first.assign(date=days[1], swe=0.3 + truth[rows, columns])])


@pytest.fixture
def pair(tmp_path):
    """Write a pair with no air and no noise. It has `stations`, and `change()` maps it."""

    def pair(truth=TRUTH, add=0, tags=TAGS, places=PLACES, **layers):
        phase = 17 + add + truth * phase_per_swe(INCIDENCE, UAVSAR_WAVELENGTH)
        layers = {"unwrapped_phase": phase, "incidence_angle": INCIDENCE, **layers}
        (folder := tmp_path / "pair").mkdir(exist_ok=True)
        for name, pixels in layers.items():
            write_raster(folder / f"{name}.tif", pixels, grid_at(100), tags=tags)
        with open_scene(folder) as scene:
            pair.folder, pair.stations = folder, stations_on(scene, truth, places)
        return pair

    def change(**settings):
        settings = {"stations": pair.stations, "overwrite": True, **settings}
        summary = retrieve_change(pair.folder, tmp_path / "change.tif", **settings)
        return summary, read_bands(summary.map)

    pair.change = change
    return pair


def test_the_offset_is_taken_in_phase_and_results_are_signed(pair):
    summary, (swe, lower, upper, status, depth) = pair().change(density=200, window_size=16)
    np.testing.assert_allclose(swe, TRUTH, atol=1e-6)
    np.testing.assert_allclose(depth, 5 * TRUTH, atol=1e-5)
    assert (lower < swe).all() and (swe < upper).all() and not status.any()
    assert summary.skill.verdict == "radar_better"
    with rasterio.open(summary.map) as dataset:
        assert dataset.descriptions == ("swe_change", "lower", "upper", "status", "depth_change")
        assert dataset.tags()["scene_dates"] == TAGS["scene_dates"]


@pytest.mark.parametrize(
    ("retrieve", "name"), [(retrieve_change, "x.tif"), (retrieve_season, "x.nc")]
)
def test_the_picture_never_replaces_an_input(pair, tmp_path, retrieve, name):
    # GDAL goes by a file's content, so this is a raster like any other.
    incidence = (pair().folder / "incidence_angle.tif").rename(tmp_path / "x.png")
    before = incidence.read_bytes()
    with open_scene(pair.folder, layers={"incidence_angle": incidence}) as scene:
        given = [scene] if retrieve is retrieve_season else scene
        with pytest.raises(SnowdepthError, match=r"x\.png is one of the inputs"):
            retrieve(given, tmp_path / name, stations=pair.stations, overwrite=True)
    assert incidence.read_bytes() == before


def test_each_component_has_its_own_stations_and_one_with_none_is_withheld(pair):
    component = np.select([ROWS < 20, ROWS < 38], [1, 2], 3)
    summary, bands = pair(add=component**2, connected_component=component).change()
    np.testing.assert_allclose(bands[0], np.where(component < 3, TRUTH, np.nan), atol=1e-6)
    assert summary.withheld == {"no station": 2 * 60}
    assert (bands[3] == (component == 3)).all()


def test_low_coherence_shadow_and_grazing_angles_are_withheld(pair):
    coherence, incidence = np.full(SHAPE, 0.8), INCIDENCE.copy()
    coherence[0], incidence[1], incidence[2] = 0.3, np.radians(82), np.radians(100)
    made = pair(coherence=coherence, incidence_angle=incidence)
    summary, bands = made.change()
    assert summary.withheld == {"low coherence": 60, "shadow or grazing": 120}
    assert np.isnan(bands[:3, :3]).all() and not np.isnan(bands[:, 3:]).any()
    assert made.change(min_coherence=0.2)[0].withheld == {"shadow or grazing": 120}


@pytest.mark.parametrize("cycles", [1, -2])
def test_a_lost_cycle_is_named_and_its_patch_is_withheld(pair, cycles):
    patch = np.hypot(ROWS - 15, COLUMNS - 30) < 4
    summary, bands = pair(add=2 * np.pi * cycles * patch).change()
    np.testing.assert_allclose(bands[0], np.where(patch, np.nan, TRUTH), atol=1e-6)
    assert "(a whole cycle off from the others): 's2'" in " ".join(summary.notes)


def test_a_pair_in_which_the_stations_melt_is_withheld(pair):
    summary, bands = pair(truth=-TRUTH).change()
    assert np.isnan(bands[:3]).all() and summary.withheld == {"melt": 40 * 60}
    assert any(note.startswith("MELT") for note in summary.notes)


def test_when_the_radar_does_no_better_the_file_says_so(pair):
    summary, _ = pair(truth=TRUTH / 50, add=np.sin(ROWS / 5)).change()
    assert summary.skill.rmse > summary.skill.no_radar_rmse
    with rasterio.open(summary.map) as dataset:
        assert dataset.tags()["verdict"] == "radar_no_better"
        assert "NO BETTER" in dataset.tags()["notes"]


def test_with_too_few_stations_the_interval_stays_wide_and_grows_with_distance(pair):
    widths = {}
    for count in (1, 2, 6):
        summary, bands = pair(places=PLACES[:count]).change()
        widths[count] = bands[2] - bands[1]
        assert (summary.skill.verdict == "too_few_stations") == (count < 3)
    assert widths[1][5, 59] > 1.3 * widths[1][5, 20]
    assert min(widths[1].mean(), widths[2].mean()) > 3 * widths[6].mean()


def test_stations_that_cannot_serve_are_counted_and_named(pair):
    table = pair().stations
    table.loc[table.station == "s0", "longitude"] += 1
    table.loc[table.station == "s1", "latitude"] = np.nan
    table = table[(table.station != "s2") | (table.date == "2021-02-03")]
    summary, bands = pair.change(stations=table)
    np.testing.assert_allclose(bands[0], TRUTH, atol=1e-6)
    assert summary.notes[1:4] == [
        "1 not used (outside the scene): 's0'.",
        "1 not used (no coordinates): 's1'.",
        "1 not used (no reading within 36 hours of a pass): 's2'.",
    ]
    with pytest.raises(SnowdepthError, match=r"No station can fix.*outside the scene"):
        pair.change(stations=table[table.station == "s0"])


def test_a_product_whose_reference_is_the_later_pass_has_the_same_sign(pair):
    stations = pair().stations
    pair(truth=-TRUTH, tags=TAGS | {"scene_dates": "2021-02-10/2021-02-03"})
    np.testing.assert_allclose(pair.change(stations=stations)[1][0], TRUTH, atol=1e-6)


def test_untagged_rasters_by_flags_and_a_place_of_known_change(pair, tmp_path):
    made, out = pair(tags={}), tmp_path / "out.tif"
    made.stations.head(6).to_csv(tmp_path / "first.csv", index=False)
    made.stations.tail(6).to_csv(tmp_path / "second.csv", index=False)
    command = [
        "change",
        *flags({x.stem: x for x in made.folder.iterdir()}),
        "-o",
        out,
        "--overwrite",
    ]
    stations = ["--stations", tmp_path / "first.csv", tmp_path / "second.csv"]
    assert "--stations" in run(*command).stderr
    assert "--dates 2021" in run(*command, *stations).stderr
    stations += ["--dates", "2021-02-03,2021-02-10"]
    assert "--wavelength 0.2384" in run(*command, *stations).stderr
    assert "in metres" in run(*command, *stations, "--wavelength", 23.84).stderr
    command += ["--wavelength", UAVSAR_WAVELENGTH]
    assert "kg/m3" in run(*command, *stations, "--density", 0.25).stderr
    assert not out.exists()
    place = made.stations.iloc[0]
    for anchors in (stations, ["--reference", f"{place.longitude},{place.latitude},0.005"]):
        assert json.loads(run(*command, *anchors, "--json").stdout)["pixels"]["ok"] == 40 * 60
        np.testing.assert_allclose(read_bands(out)[0], TRUTH, atol=1e-6)


def _uavsar(folder, phase):
    products = write_uavsar(folder, phase.shape)
    phase.astype("<f4").tofile(folder / "pair.unw.grd")
    return products


PRODUCTS = {
    "UAVSAR": _uavsar,
    "NISAR": lambda at, phase: [write_gunw(at / "a.h5", changes={"unwrappedPhase": phase})],
    "HyP3": lambda at, phase: [write_hyp3(at, changes={"unw_phase": phase, "dem": None})],
}


@pytest.mark.parametrize("write", PRODUCTS.values(), ids=PRODUCTS)
def test_a_snowfall_is_positive_through_every_reader(tmp_path, write):
    truth = 0.002 * np.mgrid[:6, :8][1] + 0.001
    (tmp_path / "blank").mkdir()
    with open_scene(*write(tmp_path / "blank", np.ones((6, 8), "f4"))) as scene:
        rate = phase_per_swe(scene.read(["incidence_angle"])[0], scene.provenance.wavelength)
    with open_scene(*write(tmp_path, (3 + truth * rate).astype("f4"))) as scene:
        stations = stations_on(scene, truth, [(3, 3)], [str(each) for each in scene.passes])
        summary = retrieve_change(scene, tmp_path / "change.tif", stations=stations)
    np.testing.assert_allclose(read_bands(summary.map)[0], truth, atol=2e-4)


def test_a_dem_and_a_look_vector_give_local_incidence(tmp_path):
    """The sensor is due west at 43.1 degrees, and the ground faces it at 20."""
    dem = 3000 + 80 * np.tan(np.radians(20)) * np.mgrid[:6, :8][1]
    truth = 0.002 * np.mgrid[:6, :8][0]
    phase = 3 + truth * phase_per_swe(np.array(0.7528 - np.radians(20)), 0.055465763)
    with open_scene(write_hyp3(tmp_path, changes={"unw_phase": phase, "dem": dem})) as scene:
        bare_rock = scene.grid.coordinates(np.array([0.5]), np.array([0.5]), WGS84).T.tolist()
        summary = retrieve_change(scene, tmp_path / "change.tif", references=bare_rock)
    np.testing.assert_allclose(read_bands(summary.map)[0], truth, atol=2e-5)
