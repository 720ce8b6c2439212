"""snowdepth evaluate"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from snowdepth.cli import column_options, console, options, scene_options
from snowdepth.cli.predict import opened_model

if TYPE_CHECKING:
    from snowdepth.scores import Scores


@click.command()
@click.argument("source", metavar="TABLE|MAP")
@options.model
@options.extrapolate
@options.models_dir
@click.option(
    "--target",
    metavar="RASTER[:BAND]",
    help="A raster to score the map against, such as a second lidar flight. For another unit or "
    "quantity: snow_depth_cm=RASTER or swe_change=RASTER.",
)
@click.option(
    "--picture", type=options.OUTPUT_FILE, help="Draw the errors against --target in this .png."
)
@options.overwrite
@scene_options.points
@scene_options.points_crs
@column_options.of_points
@options.as_json
@click.pass_context
def evaluate(
    context: click.Context,
    /,
    source: str,
    model: str | None,
    extrapolate: bool,
    models_dir: Path | str | None,
    points: Path | None,
    target: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Score a model on a labelled table, or a map of depth or SWE against points or a raster.

    \b
    snowdepth evaluate demo.csv --model demo-forest
    snowdepth evaluate depth.tif --points demo/probes.csv
    snowdepth evaluate depth.tif --target second_flight.tif --picture errors.png
    snowdepth evaluate season.nc --points winter/stations.csv
    """
    if points is not None or target is not None:
        if model or extrapolate:
            raise click.UsageError("A map is scored as it is. Leave out --model and --extrapolate.")
        _evaluate_map(source, points, target, as_json, **settings)
        return
    columns = {name: settings.pop(name) for name in ("depth_column", "date_column")}
    if source.lower().endswith((".tif", ".tiff", ".vrt", ".nc")):
        raise click.UsageError(
            "A map is scored against measurements. Add --points TABLE or --target RASTER."
        )
    if unused := [name for name, given in settings.items() if given]:
        flag = options.as_flag(unused[0], None)
        raise click.UsageError(f"{flag} is for a map's --points or --target.")
    table = options.EXISTING_FILE.convert(source, None, context)
    _evaluate_table(table, model, models_dir, as_json, extrapolate=extrapolate, **columns)


def _evaluate_table(
    path: Path, model: str | None, models_dir: Path | str | None, as_json: bool, **settings: Any
) -> None:
    from snowdepth.inference.evaluation import evaluate
    from snowdepth.tables.read import read_file

    with opened_model(model, models_dir) as loaded:
        result = evaluate(loaded, read_file(path), **settings)
    for note in result.notes:
        console.note(note)
    if as_json:
        console.print_json(result.model_dump(mode="json"))
        return
    click.echo(console.status_line(result.model, result.version, result.statuses))
    if result.dropped:
        click.echo(f"Not scored: {console.tally(result.dropped)}")
    _print_scores(
        {
            "new ground" if result.training_ground else "this table": result.scores,
            "training ground": result.training_ground,
            "validation": result.validation_scores,
        }
    )
    if result.interval_coverage is not None:
        click.echo(
            f"The 90% interval covers {result.interval_coverage:.1%} of the scored rows "
            f"({result.validation_interval_coverage:.1%} in validation)."
        )
    console.print_scores_by_date(result.scores_by_date)


def _evaluate_map(
    snow_map: str, points: Path | None, target: str | None, as_json: bool, **settings: Any
) -> None:
    from snowdepth.scenes.evaluation import evaluate_map

    evaluation = evaluate_map(snow_map, points, target=target, **settings)
    scene_options.print_notes(evaluation, as_json)
    if as_json:
        return
    what = "map" if evaluation.quantity == "snow_depth" else evaluation.quantity
    against = f"{what} against {'raster' if target else 'points'}"
    headline = "new ground" if evaluation.training_ground else against
    _print_scores({headline: evaluation.scores, "training ground": evaluation.training_ground})
    if evaluation.interval_coverage is not None:
        which = "those on new ground" if evaluation.training_ground else "them"
        click.echo(f"The map's 90% interval holds {evaluation.interval_coverage:.1%} of {which}.")
    console.print_scores_by_date(evaluation.scores_by_date)
    scene_options.print_left_out(evaluation.left_out)
    if evaluation.picture:
        click.echo(f"Wrote {evaluation.picture}.")
    elif target:
        console.note("To see where the errors lie, add --picture errors.png.")


def _print_scores(scores: dict[str, "Scores | None"]) -> None:
    console.print_scores({label: each for label, each in scores.items() if each})
