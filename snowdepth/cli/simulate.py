"""snowdepth simulate"""

from pathlib import Path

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
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@options.overwrite
def simulate(folder: Path, size: tuple[int, int], seed: int, overwrite: bool) -> None:
    """Write a simulated scene to try `sample`, `train` and `map` on.

    Nothing in it was measured, so its scores say nothing about real snow.

    \b
    snowdepth simulate demo
    """
    from snowdepth.scenes.simulation import simulate_scene

    with progress_bar() as report:
        files = simulate_scene(folder, size=size, seed=seed, overwrite=overwrite, progress=report)
    click.echo(f"Wrote a SIMULATED scene of {size[0]:,} x {size[1]:,} pixels:")
    for path in files.values():
        click.echo(f"  {path}")
