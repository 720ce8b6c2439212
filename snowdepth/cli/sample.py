"""snowdepth sample"""

from pathlib import Path
from typing import Any

import click

from snowdepth.cli import column_options, options, scene_options
from snowdepth.cli.console import progress_bar


@click.command()
@scene_options.products
@scene_options.layers
@click.option(
    "--target",
    metavar="RASTER[:BAND]",
    help="A lidar depth raster in metres. For another unit: snow_depth_cm=RASTER.",
)
@scene_options.points
@scene_options.points_crs
@column_options.of_points
@click.option(
    "--derive",
    multiple=True,
    metavar="NAMES",
    help="Add features from the ground around each pixel, which `map` then works out too: "
    "terrain; or any of slope, aspect, position and local_incidence; or a layer's "
    "neighbourhood, as in vegetation_height_mean_100m and elevation_local_200m.",
)
@scene_options.corrections
@scene_options.spacing
@click.option(
    "--max-rows",
    type=click.IntRange(min=1),
    default=1_000_000,
    show_default=True,
    help="Keep at most this many rows, spread evenly over space.",
)
@click.option(
    "--output", "-o", type=options.OUTPUT_FILE, required=True, help=".csv, .parquet or .arrow"
)
@options.overwrite
@options.as_json
def sample(products: tuple[Path, ...], output: Path, as_json: bool, **settings: Any) -> None:
    """Make a training table from a scene, and lidar or field depths.

    A PRODUCT is a UAVSAR .ann, a NISAR GUNW .h5, a HyP3 folder or zip, or a folder of GeoTIFFs. It
    stands for the layers that it holds.

    \b
    snowdepth simulate demo
    snowdepth sample --layer phase=demo/unwrapped_phase.tif --layer dem=demo/elevation.tif \\
        --derive terrain --target demo/lidar_depth.tif --max-rows 5000 -o demo.csv
    """
    if (settings["target"] is None) == (settings["points"] is None):
        raise click.UsageError("Give one of --target RASTER and --points TABLE.")
    from snowdepth.scenes.sampling import sample_scene
    from snowdepth.scenes.scene import open_scene

    of_scene, settings = scene_options.split_settings(settings)
    with open_scene(*products, **of_scene) as scene, progress_bar() as report:
        summary = sample_scene(scene, output, progress=report, **settings)
    scene_options.print_notes(summary, as_json)
    if as_json:
        return
    click.echo(
        f"Wrote {summary.rows:,} rows of {', '.join(summary.features)} to {output}, "
        f"from {summary.scene.grid_spacing:g} m pixels."
    )
    scene_options.print_left_out(summary.left_out)
