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
    from snowdepth.cli.console import print_json, print_table, progress_bar
    from snowdepth_training.tutorials import reproduction

    with progress_bar() as progress:
        results = reproduction.reproduce(recipes, progress)
    if as_json:
        print_json([result._asdict() for result in results])
        return
    lines = []
    for table, recipe, measure, published, *ours in results:
        digits = max(len((published or "").partition(".")[2]), 4 if measure == "RMSE m" else 1)
        figures = ("-" if value is None else f"{value:.{digits}f}" for value in ours)
        lines.append([table, recipe, measure, published or "-", *figures])
    print_table(("table", "recipe", "measure", "published", "reproduced", "our best"), lines)
