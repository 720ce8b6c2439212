"""snowdepth simulate"""

from pathlib import Path
from typing import Any

import click

from snowdepth.cli import options
from snowdepth.cli.console import progress_bar


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--size",
    type=(click.IntRange(16, 50_000), click.IntRange(16, 50_000)),
    default=(400, 600),
    show_default=True,
    metavar="ROWS COLUMNS",
)
@click.option(
    "--spacing", type=click.FloatRange(1, 1000), default=6.0, show_default=True, metavar="METRES"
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
def simulate(folder: Path, size: tuple[int, int], **settings: Any) -> None:
    """Write a simulated scene to try `sample`, `train` and `map` on.

    Nothing in it was measured, so its scores say nothing about real snow.

    \b
    snowdepth simulate demo
    """
    from snowdepth.scenes.simulation.pair import simulate_scene

    with progress_bar() as report:
        files = simulate_scene(folder, size=size, progress=report, **settings)
    click.echo(f"Wrote a SIMULATED scene of {size[0]:,} x {size[1]:,} pixels:")
    for path in files.values():
        click.echo(f"  {path}")
