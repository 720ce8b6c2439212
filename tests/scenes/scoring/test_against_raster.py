import json

import numpy as np
import pytest

from snowdepth import SnowdepthError, evaluate_map
from snowdepth.scores import score
from tests.scenes.rasters import NORTH, WEST, grid_at, run, write_map, write_raster


def test_scores_pooled_over_windows_are_those_of_all_the_pixels(tmp_path):
    random = np.random.default_rng(0)
    depth = (random.uniform(0, 1, (20, 1100)) + np.arange(1100) / 500).astype("f4")
    flown = (depth + random.normal(0.1, 0.2, depth.shape)).astype("f4")[5:, 30:]
    depth[6, 40:50] = np.nan
    mapped = write_map(tmp_path / "map.tif", depth, 0.25)
    lidar = write_raster(tmp_path / "lidar.tif", flown, grid_at(10, WEST + 300, NORTH - 50))
    picture = tmp_path / "errors.png"
    printed = run("evaluate", mapped, "--target", lidar, "--picture", picture, "--json")
    result, both = json.loads(printed.stdout), (flown >= 0) & ~np.isnan(depth[5:, 30:])
    observed, predicted = flown[both].astype(float), depth[5:, 30:][both]
    assert result["scores"] == pytest.approx(score(observed, predicted).model_dump())
    assert result["interval_coverage"] == pytest.approx(np.mean(abs(observed - predicted) <= 0.25))
    assert result["left_out"]["impossible in the target"] == (flown < 0).sum()
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert "<img" in evaluate_map(mapped, target=lidar, picture=tmp_path / "b.png")._repr_html_()
    assert "--overwrite" in run("evaluate", mapped, "--target", lidar, "--picture", picture).stderr


def test_the_finer_raster_is_averaged_to_the_coarser(tmp_path):
    fine = write_map(tmp_path / "a.tif", np.tile([[1, 2], [2, 1]], (3, 3)))
    coarse = write_raster(tmp_path / "b.tif", np.full((3, 3), 1.5), grid_at(20))
    for result in (evaluate_map(fine, target=coarse), evaluate_map(coarse, target=fine)):
        assert (result.scores.rmse, result.scores.rows, result.interval_coverage) == (0, 9, None)


def test_a_target_of_another_quantity_place_or_unit_is_refused(tmp_path):
    depth = write_raster(tmp_path / "depth.tif", [[1, 2]])
    water = write_raster(tmp_path / "ASO_swe_50m.tif", [[300, 400]])
    away = write_raster(tmp_path / "away.tif", [[1, 2]], grid_at(10, WEST + 5000))
    for mapped, target, cause in [
        (depth, f"swe_mm={water}", "cannot be compared"),
        (f"swe={depth}", depth, "cannot be compared"),
        (f"swe={depth}", water, "swe_mm=FILE"),
        (depth, away, "does not overlap"),
        (depth, None, "Give one of"),
    ]:
        with pytest.raises(SnowdepthError, match=cause):
            evaluate_map(mapped, target=target)
    assert evaluate_map(f"swe={depth}", target=f"swe_mm={water}").scores.bias == pytest.approx(1.15)
