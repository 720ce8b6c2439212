import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import rasterio

import snowdepth
from snowdepth.scenes.simulation.air import Air
from snowdepth.scenes.simulation.fields import Places
from snowdepth.scenes.simulation.pair import storm_phase
from tests.scenes.rasters import read_bands, run

MANUAL = Path(__file__).parents[2] / "docs" / "scenes.md"


def first_block(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]


def test_the_air_has_the_sizes_and_the_spectrum_that_it_is_given():
    metres = np.arange(0, 12_000, 40.0)
    at, flat = Places(metres, metres), np.full((300, 300), 3050)
    eddies = np.array([Air(seed, ramp=0)(at, flat) for seed in range(5)])
    assert eddies.std(axis=(1, 2)) == pytest.approx(0.25, rel=0.03)
    near, far = (np.mean((eddies[:, lag:] - eddies[:, :-lag]) ** 2) for lag in (5, 40))
    assert np.log(far / near) / np.log(8) == pytest.approx(2 / 3, abs=0.12)
    calm = Air(0, turbulence=0)
    assert np.hypot(*np.gradient(calm(at, flat), 40)) == pytest.approx(0.5 / 6000, rel=0.01)
    assert abs(calm(at, flat + 1000) - calm(at, flat)) == pytest.approx(0.5, abs=1e-5)
    part = Air(0, ramp=0)(Places(metres[7:9], metres[50:]), flat[50:, 7:9])
    assert part == pytest.approx(eddies[0, 50:, 7:9], abs=1e-5)


def test_components_are_whole_cycles_apart_on_real_relief(tmp_path):
    files = snowdepth.simulate_scene(tmp_path, size=(200, 200), spacing=60, air=False, components=2)
    names = ("unwrapped_phase", "connected_component", "true_depth", "incidence_angle", "elevation")
    phase, component, depth, incidence, elevation = (read_bands(files[name]) for name in names)
    offset = phase - storm_phase(depth, incidence)
    cycles = abs(offset[component == 1].mean() - offset[component == 2].mean()) / (2 * np.pi)
    assert round(cycles, 2) in (1, 2) and np.isnan(phase[component == 0]).all()
    assert np.ptp(elevation) > 500


def test_phase_noise_follows_coherence(tmp_path):
    files = snowdepth.simulate_scene(tmp_path, size=(200, 600), air=False)
    names = ("unwrapped_phase", "coherence", "incidence_angle", "true_depth")
    phase, coherence, incidence, depth = (read_bands(files[name]) for name in names)
    noise = phase - storm_phase(depth, incidence)
    low, high = np.percentile(coherence, (10, 90))
    assert noise[coherence < low].std() > 1.3 * noise[coherence > high].std()
    assert noise.std() < phase.std() / 2


def test_the_same_seed_gives_the_same_scene_and_nothing_is_overwritten(tmp_path):
    first, second = (snowdepth.simulate_scene(tmp_path / each, size=(20, 30)) for each in "ab")
    assert all(first[name].read_bytes() == second[name].read_bytes() for name in first)
    assert "--overwrite" in run("simulate", tmp_path / "a").stderr


def test_the_walk_through_in_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in first_block("sh").replace("\\\n", " ").splitlines():
        program, *arguments = shlex.split(line)
        result = run(*arguments)
        assert (program, result.exit_code) == ("snowdepth", 0), result.output
        assert "simulated" in result.output.lower()
    manifest = snowdepth.load("demo-forest").manifest
    assert (manifest.validation.scheme, manifest.scene.grid_spacing) == ("spatial-blocks", 6)
    assert manifest.feature_names == (manifest.derived[0].name, "coherence", "incidence_angle")
    with rasterio.open("depth.tif") as depth_map:
        assert depth_map.tags()["scene_simulated"] == "true"
    truth, depth = read_bands("demo/true_depth.tif")[0], read_bands("depth.tif")[0]
    assert np.isnan(depth).mean() < 0.05
    assert np.sqrt(np.nanmean((depth - truth) ** 2)) < 0.7 * truth.std()
    evaluation = json.loads(
        run("evaluate", "depth.tif", "--points", "demo/probes.csv", "--json").stdout
    )
    assert evaluation["interval_coverage"] > 0.85

    names = {}
    exec(first_block("python"), names)
    assert names["evaluation"].scores.rmse < 0.7 * truth.std()

    other = snowdepth.simulate_scene("other", size=(20, 30), seed=1)
    scene = snowdepth.open_scene(layers={name: other[name] for name in names["names"]})
    with pytest.raises(snowdepth.SnowdepthError, match="transfer=True"):
        snowdepth.map_scene(scene, snowdepth.load("demo-forest"), "other.tif")
