"""snowdepth evaluate"""

from pathlib import Path

import click

from snowdepth.cli import options, scene_options
from snowdepth.cli.console import print_scores


@click.command()
@click.argument("source", metavar="TABLE|MAP.tif")
@options.model
@options.models_dir
@scene_options.points
@scene_options.points_crs
@options.as_json
@click.pass_context
def evaluate(
    context: click.Context,
    source: str,
    model: str | None,
    models_dir: Path | None,
    points: Path | None,
    points_crs: str | None,
    as_json: bool,
) -> None:
    """Score a model on a labelled table, or any depth map against field points.

    \b
    snowdepth evaluate demo.csv --model demo-forest
    snowdepth evaluate depth.tif --points demo/probes.csv
    """
    if points is not None:
        if model:
            raise click.UsageError("A map is scored as it is. Leave out --model or --points.")
        _evaluate_map(source, points, points_crs, as_json)
    elif points_crs or source.lower().endswith((".tif", ".tiff", ".vrt")):
        raise click.UsageError("A map is scored against field depths. Add --points TABLE.")
    else:
        from snowdepth.cli.predict import evaluate_table

        evaluate_table(options.EXISTING_FILE(source, ctx=context), model, models_dir, as_json)


def _evaluate_map(depth_map: str, points: Path, points_crs: str | None, as_json: bool) -> None:
    from snowdepth.scenes.ground_truth import evaluate_map

    evaluation = evaluate_map(depth_map, points, points_crs=points_crs)
    scene_options.print_notes(evaluation, as_json)
    if as_json:
        return
    print_scores({"map against points": evaluation.scores})
    if evaluation.interval_coverage is not None:
        click.echo(f"The map's 90% interval holds {evaluation.interval_coverage:.1%} of them.")
    scene_options.print_left_out(evaluation.left_out)
