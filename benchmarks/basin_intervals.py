"""How often a basin's 90% interval holds its true total, on SIMULATED snow, for docs/basins.md.

python -m benchmarks.basin_intervals          the settings in use, on seeds from 1,000
python -m benchmarks.basin_intervals --tune   other settings too, on seeds from 0
"""

import math
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import rasterio
import shapely
from rasterio import features
from scipy import ndimage

import snowdepth
from snowdepth.progress import no_progress
from snowdepth.scenes.readers.raster import open_raster
from snowdepth.scenes.simulation.fields import Field, places, simulated_grid
from snowdepth.scenes.simulation.landscape import Landscape
from snowdepth.scenes.snow_maps import SnowMap
from snowdepth.scenes.writers.geotiff import geotiff_writer
from snowdepth.scenes.zones import estimate
from snowdepth.scenes.zones.outlines import Zone
from snowdepth.scenes.zones.sweep import tally_zones
from snowdepth.scenes.zones.tally import Tallier

GRID = simulated_grid((120, 120), 100)
Z90 = 1.6449
# The standard deviations in metres of a pixel's own error, of one shared over some distance, and
# of one shared by the whole map; then that distance.
ERRORS = {
    "exact": (0, 0, 0, 1),
    "depth, errors over 300 m": (0.1, 0.2, 0, 300),
    "depth, errors over 2 km and a bias": (0.1, 0.2, 0.07, 2000),
    "change, an offset and air": (0.003, 0.01, 0.015, 5000),
    "thin snow, errors over 2 km and a bias": (0.1, 0.2, 0.07, 2000),
}
# What is withheld first, and the share of the basin.
GAPS = {
    "none": ("patches", 0),
    "half, in patches": ("patches", 0.5),
    "the forested half": ("vegetation_height", 0.5),
    "the eastern half": ("east", 0.5),
    "the highest half": ("elevation", 0.5),
    "the highest 70%": ("elevation", 0.7),
    "the deepest tenth": ("true_depth", 0.1),
    "the deepest half": ("true_depth", 0.5),
    "the shallowest half": ("shallowness", 0.5),
}


def write(path, bands):
    with geotiff_writer(path, GRID, dict.fromkeys(bands, "m"), {"scene_simulated": "true"}) as put:
        put(np.array(list(bands.values()), np.float32), GRID.whole)
    return path


def random_basin(random, grid):
    """A box of whole pixels, 2 km or more on a side, and which pixels those are."""
    least = round(2000 / grid.spacing)
    width, height = (random.integers(least, side + 1) for side in (grid.width, grid.height))
    left, top = random.integers(0, (grid.width - width + 1, grid.height - height + 1))
    box = shapely.box(*grid.transform @ (left, top + height), *grid.transform @ (left + width, top))
    inside = features.geometry_mask([box], (grid.height, grid.width), grid.transform, invert=True)
    return Zone("basin", np.array([box]), grid.crs), inside


def smooth_noise(random, metres):
    """Unit variance, with a correlation of 1/e at this distance."""
    sigma = metres / 2 / GRID.spacing
    white = np.fft.rfft2(random.normal(size=(320, 320)))
    smooth = np.fft.irfft2(ndimage.fourier_gaussian(white, sigma, 320))
    return smooth[: GRID.height, : GRID.width] * 2 * math.sqrt(math.pi) * sigma


def made_up_maps(folder, seed, errors=ERRORS, gaps=GAPS):
    """Each case with its map, zone, DEM (for odd seeds) and true mean."""
    random, at = np.random.default_rng(seed), places(GRID, GRID.whole)
    ground = Landscape(seed, GRID.width * GRID.spacing)(at)
    ground |= {"patches": Field(random, 300, 3000)(at), "east": np.indices((120, 120))[1]}
    ground["shallowness"] = -ground["true_depth"]
    dem = write(folder / "dem.tif", {"elevation": ground["elevation"]}) if seed % 2 else None
    zone, inside = random_basin(random, GRID)
    for error in errors:
        own, near, bias, reach = ERRORS[error]
        name = "swe_change" if error.startswith("change") else "snow_depth"
        truth = ground["true_depth"] * (0.03 if name == "swe_change" else 1)
        if is_thin := error.startswith("thin"):
            # A quarter of the ground is bare, and the map stops at 0 as a model's does.
            truth = np.maximum(truth - np.quantile(truth[inside], 0.25), 0)
        mapped = truth + own * random.normal(size=truth.shape) + bias * random.normal()
        mapped += near * smooth_noise(random, reach)
        mapped = np.maximum(mapped, 0) if is_thin else mapped
        half = Z90 * math.hypot(own, near, bias)
        bands = {name: mapped} | ({"lower": mapped - half, "upper": mapped + half} if half else {})
        for gap in gaps:
            layer, share = GAPS[gap]
            order = ground[layer] + 1e-4 * random.random(truth.shape)
            kept = order <= np.quantile(order[inside], 1 - share)
            path = write(
                folder / "map.tif", {x: np.where(kept, y, np.nan) for x, y in bands.items()}
            )
            yield (error, gap), path, [zone], dem, [truth[inside].mean()]


def trained_maps(folder, seed):
    """The product's own walk: a model trained on a strip of lidar maps the whole scene."""
    from snowdepth_training import train

    files = snowdepth.simulate_scene(folder, size=(200, 200), spacing=50, seed=seed, overwrite=True)
    names = ("coherence", "unwrapped_phase", "incidence_angle", "elevation", "vegetation_height")
    with snowdepth.open_scene(layers={name: files[name] for name in names}) as scene:
        table, path = folder / "rows.csv", folder / "depth.tif"
        target = files["lidar_depth"]
        snowdepth.sample_scene(scene, table, target=target, max_rows=1500, overwrite=True)
        recipe = {"family": "forest", "trees": 20}
        train(table, name="site", recipe=recipe, models_dir=folder / "models")
        model = snowdepth.load("site-forest", folder / "models")
        snowdepth.map_scene(scene, model, path, overwrite=True)
    random = np.random.default_rng(seed)
    zones, insides = zip(*(random_basin(random, scene.grid) for _ in range(12)), strict=True)
    with rasterio.open(files["true_depth"]) as dataset:
        truths = [dataset.read(1)[inside].mean() for inside in insides]
    dem = files["elevation"] if seed % 2 else None
    yield ("trained forest", "as the model withholds"), path, list(zones), dem, truths


def judge(path, zones, dem, truths, settings=(None,)):
    """For each basin and setting: whether the interval holds, its half-width and the error."""
    with ExitStack() as stack:
        snow = SnowMap(path, stack)
        heights = dem and stack.enter_context(closing(open_raster("elevation", dem)))
        for at, zone, tally in tally_zones(zones, Tallier(snow, heights, 100), no_progress):
            rows = []
            for setting in settings:
                errors = setting or estimate.OF_DEPTH
                if snow.is_retrieved:
                    errors = errors._replace(shared=estimate.OF_RETRIEVAL.shared)
                estimator = estimate.Estimator(tally, zone, errors, snow.is_signed)
                (total,) = estimator.totals(0, [np.arange(len(tally.cells))])
                volume, lower, upper = np.array(total[-3:]) / total.area_m2 / truths[at]
                rows.append(
                    (lower - 1e-3 <= 1 <= upper + 1e-3, (upper - lower) / 2, abs(volume - 1))
                )
            if not math.isnan(volume):
                yield rows


@click.command(help=__doc__)
@click.option("--tune", is_flag=True)
@click.option("--seeds", default=40)
@click.option("--trained", default=6, help="Scenes on which to train a model.")
def main(tune, seeds, trained):
    tried = (
        (0, 1000, 1.5, 6),
        (0.1, 2000, 2, 0),
        (0.1, 2000, 1, 8),
        (0.1, 2000, 1.5, 6),
        (0.3, 3000, 1.5, 6),
    )
    settings = [estimate.ErrorModel(*each) for each in tried] if tune else [estimate.OF_DEPTH]
    first, found = 0 if tune else 1000, {}
    with TemporaryDirectory() as scratch:
        for make, count in ((made_up_maps, seeds), (trained_maps, trained)):
            for seed in range(first, first + count):
                for case, *basins in make(Path(scratch), seed):
                    found.setdefault(case, []).extend(judge(*basins, settings))
    print("Each cell: % held, then the median half-width and error, as % of the true total.\n")
    print("| Map | Withheld | Basins |", *(f"{tuple(each)} |" for each in settings))
    print("|---" * (3 + len(settings)) + "|")
    for (error, gap), rows in found.items():
        held, (_, widths, misses) = np.mean(rows, axis=0)[:, 0], np.median(rows, axis=0).T
        cells = ("{:.0f} ±{:.0f} {:.0f} |".format(*x) for x in 100 * np.c_[held, widths, misses])
        print(f"| {error} | {gap} | {len(rows)} |", *cells)


if __name__ == "__main__":
    main()
