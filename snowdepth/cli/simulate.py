"""snowdepth simulate"""

from pathlib import Path
from typing import Any

import click

from snowdepth.cli import options
from snowdepth.cli.console import progress_bar


@click.command()
@click.argument("folder", type=options.LocalPath(file_okay=False))
@click.option(
    "--pairs",
    type=click.IntRange(1, 100),
    help="Write a season of this many pairs with stations, not one scene with lidar.",
)
@click.option(
    "--size",
    type=(click.IntRange(16, 50_000), click.IntRange(16, 50_000)),
    help="Default: 400 600, or 300 300 for a season.",
    metavar="ROWS COLUMNS",
)
@click.option(
    "--spacing",
    type=click.FloatRange(1, 1000),
    metavar="METRES",
    help="Default: 6, or 40 for a season.",
)
@click.option(
    "--air/--no-air",
    default=True,
    show_default=True,
    help="Add a ramp, turbulence and a delay that follows height to the phase.",
)
@click.option("--mountains/--plateau", default=True, show_default=True)
@click.option(
    "--components",
    type=click.IntRange(1, 100),
    default=1,
    show_default=True,
    help="Connected components, each with its own offset in phase.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@options.overwrite
def simulate(folder: Path, **settings: Any) -> None:
    """Write a simulated scene to try `sample`, `train` and `map` on, or a season for `season`.

    Nothing in it was measured, so its scores say nothing about real snow.

    \b
    snowdepth simulate demo
    snowdepth simulate winter --pairs 5
    """
    from snowdepth.scenes.simulation.pair import simulate_scene
    from snowdepth.scenes.simulation.season import simulate_season

    given = {name: value for name, value in settings.items() if value is not None}
    kind, write = ("season", simulate_season) if "pairs" in given else ("scene", simulate_scene)
    with progress_bar() as report:
        files = write(folder, progress=report, **given)
    click.echo(f"Wrote a SIMULATED {kind}:")
    for path in files.values():
        click.echo(f"  {path}")
