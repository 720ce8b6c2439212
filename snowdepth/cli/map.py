"""snowdepth map"""

from pathlib import Path
from typing import Any

import click

from snowdepth.cli import options, scene_options
from snowdepth.cli.console import print_table, progress_bar
from snowdepth.cli.startup import import_numba_lightly


@click.command("map")
@scene_options.products
@scene_options.layers
@options.model
@options.models_dir
@scene_options.spacing
@options.extrapolate
@click.option(
    "--transfer", is_flag=True, help="Use a model that was trained on another interferogram."
)
@options.scheduler
@click.option(
    "--window-size",
    type=click.IntRange(16, 2048),
    default=512,
    show_default=True,
    metavar="PIXELS",
    help="The side of the squares that are worked on. It does not change the map.",
)
@click.option(
    "--output",
    "-o",
    type=options.OUTPUT_FILE,
    required=True,
    help="MAP.tif or MAP.nc. The quick-look goes to MAP.png.",
)
@options.overwrite
@options.as_json
def map_command(
    products: tuple[Path, ...],
    layers: dict[str, str],
    model: str | None,
    models_dir: Path | str | None,
    spacing: float | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Map snow depth over a scene, as a Cloud Optimized GeoTIFF or as CF NetCDF.

    A PRODUCT is a UAVSAR .ann, a NISAR GUNW .h5, a HyP3 folder or zip, or a folder of GeoTIFFs. It
    stands for the layers that it holds. After the example in `snowdepth sample --help`:

    \b
    snowdepth train demo.csv --family forest
    snowdepth map --layer phase=demo/unwrapped_phase.tif --layer dem=demo/elevation.tif \\
        --model demo-forest -o depth.tif
    """
    import_numba_lightly()
    from snowdepth.scenes.mapping import map_scene
    from snowdepth.scenes.scene import open_scene
    from snowdepth.store.folder import load

    with open_scene(*products, layers=layers, spacing=spacing) as scene, progress_bar() as report:
        summary = map_scene(scene, load(model, models_dir), progress=report, **settings)
    scene_options.print_notes(summary, as_json)
    if as_json:
        return
    click.echo(
        f"Wrote {summary.map} and {summary.quick_look} with {summary.model}@{summary.version}."
    )
    total = sum(summary.pixels.values())
    print_table(
        ("status", "pixels", "share"),
        ((status, f"{n:,}", f"{n / total:.1%}") for status, n in summary.pixels.items()),
    )
