import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import rasterio

import snowdepth
from snowdepth.scenes.simulation import depth_per_radian
from tests.scenes.rasters import read_bands, run

MANUAL = Path(__file__).parents[2] / "docs" / "scenes.md"


def first_block(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]


def test_the_dry_snow_relation():
    assert depth_per_radian(np.radians(40), 0.25) == pytest.approx(0.078589, abs=1e-6)


def test_phase_noise_follows_coherence(tmp_path):
    files = snowdepth.simulate_scene(tmp_path, size=(200, 600))
    names = ("unwrapped_phase", "coherence", "incidence_angle", "true_depth")
    phase, coherence, incidence, depth = (read_bands(files[name]) for name in names)
    noise = phase - 0.06 * depth / depth_per_radian(incidence)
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
    assert manifest.feature_names == ("unwrapped_phase", "coherence", "incidence_angle")
    with rasterio.open("depth.tif") as depth_map:
        assert depth_map.tags()["scene_simulated"] == "true"
    truth, depth = read_bands("demo/true_depth.tif")[0], read_bands("depth.tif")[0]
    assert np.isnan(depth).mean() < 0.05
    assert np.sqrt(np.nanmean((depth - truth) ** 2)) < truth.std() / 2
    evaluation = json.loads(
        run("evaluate", "depth.tif", "--points", "demo/probes.csv", "--json").stdout
    )
    assert evaluation["interval_coverage"] > 0.85

    names = {}
    exec(first_block("python"), names)
    assert names["evaluation"].scores.rmse < truth.std() / 2

    other = snowdepth.simulate_scene("other", size=(20, 30), seed=1)
    scene = snowdepth.open_scene(layers={name: other[name] for name in manifest.feature_names})
    with pytest.raises(snowdepth.SnowdepthError, match="transfer=True"):
        snowdepth.map_scene(scene, snowdepth.load("demo-forest"), "other.tif")
