"""snowdepth reproduce"""

import click

from snowdepth.cli import options


@click.command()
@click.argument("recipes", nargs=-1)
@options.as_json
def reproduce(recipes: tuple[str, ...], as_json: bool) -> None:
    """Run the recipes of the two SnowEx tutorials.

    Prints the published scores, the reproduced ones and our best, all on the tutorials' own test
    rows. RECIPES picks some by name; all of them take a few minutes. Nothing is published.

    \b
    Example:
      snowdepth reproduce tree small-forest
    """
    from snowdepth.cli.console import progress_bar
    from snowdepth_training.tutorials import reproduction

    with progress_bar() as progress:
        results = reproduction.reproduce(recipes, progress)
    reproduction.print_results(results, as_json)
