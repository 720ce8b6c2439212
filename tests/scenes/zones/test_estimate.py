import numpy as np
import pytest

from benchmarks import basin_intervals as study
from snowdepth.scenes.zones.summary import summarize_map
from tests.scenes.rasters import grid_at, read_bands, write_map, write_raster
from tests.scenes.zones.basins import TRUE, box, frame

BASIN = frame(box(0, 0, 6000, 6000))


def total(path, **options):
    return summarize_map(path, BASIN, **options).iloc[0]


def test_intervals_hold_the_true_total_of_simulated_basins(tmp_path):
    errors, gaps, held = (
        list(study.ERRORS)[1:],
        ["none", "half, in patches", "the highest half"],
        [],
    )
    for seed in range(2000, 2045):
        for _, *basin in study.made_up_maps(
            tmp_path, seed, [errors[seed % 3]], [gaps[seed // 3 % 3]]
        ):
            held += [rows[0] for rows in study.judge(*basin)]
    holds, half_widths, _ = np.transpose(held)
    assert len(holds) == 45
    assert holds.mean() >= 0.85
    assert np.median(half_widths) < 0.4


def test_intervals_reach_the_way_that_snow_changes_towards_the_gaps(tmp_path):
    gaps, held = ["the deepest half", "the shallowest half"], []
    for seed in range(2000, 2010):
        for _, *basin in study.made_up_maps(tmp_path, seed, ["exact"], gaps):
            held += [rows[0][0] for rows in study.judge(*basin)]
    assert len(held) == 20
    assert np.mean(held) >= 0.85


def test_bare_ground_can_hide_snow_but_cannot_lose_any(tmp_path):
    depth = np.where(np.indices((60, 60))[1] < 30, 0.0, 1.0)
    row = total(write_map(tmp_path / "map.tif", depth, transform=grid_at(100)))
    assert 0.4 < (row.volume_m3 - row.lower_m3) / (row.upper_m3 - row.volume_m3) < 0.65


def test_more_pixels_of_the_same_ground_do_not_narrow_the_interval(tmp_path):
    coarse, fine = (
        total(write_map(tmp_path / f"{n}.tif", np.ones((n, n)), transform=grid_at(6000 / n)))
        for n in (48, 600)
    )
    assert fine.upper_m3 - fine.volume_m3 == pytest.approx(coarse.upper_m3 - coarse.volume_m3, 0.01)
    assert 0.3 < (fine.upper_m3 - fine.volume_m3) / (0.2 * fine.area_m2) < 1


def test_a_change_keeps_its_sign_and_its_whole_error(tmp_path):
    loss = np.full((60, 60), -0.02)
    loss[:, :20] = np.nan
    row = total(
        write_map(tmp_path / "change.tif", loss, 0.01, "swe_change", transform=grid_at(100))
    )
    bounds = row[["lower_m3", "volume_m3", "upper_m3"]] / row.area_m2
    assert bounds.tolist() == pytest.approx([-0.03, -0.02, -0.01], rel=1e-4)


def test_a_dem_carries_the_trend_into_withheld_heights(tmp_path):
    heights = np.tile(np.linspace(2000, 3000, 60), (60, 1))
    depth = np.where(heights < 2500, (heights - 2000) / 500, np.nan)
    path = write_raster(tmp_path / "map.tif", depth, grid_at(100))
    dem = write_raster(tmp_path / "dem.tif", heights, grid_at(100))
    truth, plain, helped = 36e6 * TRUE, total(path), total(path, dem=dem)
    assert plain.covered_volume_m3 < 0.25 * truth < plain.volume_m3 < truth < plain.upper_m3
    assert helped.volume_m3 == pytest.approx(truth, rel=0.01)
    assert plain.lower_m3 >= plain.covered_volume_m3


def test_extrapolated_pixels_count_and_widen_the_interval(tmp_path):
    depth = np.random.default_rng(0).uniform(1, 2, (60, 60))
    sure, guessed = (
        total(write_map(tmp_path / f"{code}.tif", depth, status=code, transform=grid_at(100)))
        for code in (0, 1)
    )
    assert guessed.volume_m3 == sure.volume_m3
    assert guessed.lower_m3 < sure.lower_m3 < sure.upper_m3 < guessed.upper_m3


@pytest.mark.parametrize("columns", [0, 14])
def test_too_little_cover_leaves_the_whole_zone_empty(tmp_path, columns):
    depth = np.where(np.indices((60, 60))[1] < columns, 1, np.nan)
    row = total(write_map(tmp_path / "map.tif", depth, transform=grid_at(100)))
    assert row.covered_volume_m3 == pytest.approx(columns * 60e4 * TRUE, rel=1e-4)
    assert row[["volume_m3", "lower_m3", "upper_m3"]].isna().all()


@pytest.mark.parametrize(
    ("withheld", "share", "millions"),
    [
        ("dem", 0.5, (1.6, 7.0, 17.3)),
        # The manual warns that these two miss the true 10.4.
        ("depth", 0.1, (4.5, 5.8, 8.1)),
        ("depth", 0.5, (0.1, 0.3, 0.8)),
    ],
)
def test_the_real_lakes_basin_with_parts_withheld(real_data, tmp_path, withheld, share, millions):
    files = {name: real_data(f"lakes/{name}.tif") for name in ("depth", "dem", "basin_mask")}
    depth, mask, order = (read_bands(files[name])[0] for name in ("depth", "basin_mask", withheld))
    known, place = (mask == 1) & ~np.isnan(depth), (grid_at(50, 319_975, 4_166_675), "EPSG:32611")
    kept = np.where(order <= np.quantile(order[known], 1 - share), depth, np.nan)
    path = write_raster(tmp_path / "kept.tif", kept, *place)
    zones = write_raster(tmp_path / "known.tif", known, *place)
    row = summarize_map(path, zones, dem=files["dem"]).iloc[0]
    found = row[["covered_volume_m3", "volume_m3", "upper_m3"]] / 1e6
    assert found.tolist() == pytest.approx(millions, abs=0.05)
    if withheld == "dem":
        assert summarize_map(path, zones).upper_m3[0] > 10_368_557
