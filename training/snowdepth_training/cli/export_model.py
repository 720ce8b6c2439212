"""snowdepth models export"""

from pathlib import Path

import click

from snowdepth.cli import options


@click.command("export")
@click.argument("model", metavar="NAME[@VERSION]")
@click.option(
    "--output",
    "-o",
    "outputs",
    required=True,
    multiple=True,
    type=options.OUTPUT_FILE,
    help="A .keras or .tflite file. May be repeated.",
)
@options.overwrite
@options.models_dir
def export_model(
    model: str, outputs: tuple[Path, ...], overwrite: bool, models_dir: Path | str | None
) -> None:
    """Write a network for Keras or TensorFlow Lite.

    The file takes raw features and gives metres. It has no interval and no status.

    \b
    Example:
      snowdepth models export radar-dnn -o radar.keras -o radar.tflite
    """
    from snowdepth.store.folder import find_folder
    from snowdepth_training.export.keras_files import write_network

    folder = find_folder(models_dir)
    for path in outputs:
        gap = write_network(folder, model, path, overwrite=overwrite)
        click.echo(f"Wrote {path}, which agrees with {model} to {gap:.1e} m.")
    inputs = (f"{each.name} ({each.unit})" for each in folder.manifest(model).features)
    click.echo(f"Its input is float32 rows of: {', '.join(inputs)}.".replace(" ()", ""))
