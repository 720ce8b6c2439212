"""snowdepth report"""

from pathlib import Path

import click

from snowdepth.cli import options


@click.command(short_help="Write an HTML report on one model, or several side by side.")
@click.argument("models", metavar="[NAME[@VERSION]]...", nargs=-1)
@click.option(
    "--output", "-o", type=options.OUTPUT_FILE, required=True, help="The HTML file to write."
)
@options.models_dir
@options.overwrite
def report(
    models: tuple[str, ...], output: Path, models_dir: Path | str | None, overwrite: bool
) -> None:
    """Write the scores, statistics and figures of models as one self-contained HTML file.

    Several models stand side by side. With no name, it reports on the default model.

    \b
    Example:
      snowdepth report radar-linear radar-dnn radar-forest -o radar.html
    """
    from snowdepth.atomic import atomic_output
    from snowdepth.cli.console import note
    from snowdepth.store.folder import find_folder
    from snowdepth_training.report import render_report

    page = render_report(find_folder(models_dir), models)
    with atomic_output(output, overwrite=overwrite) as draft:
        draft.write_text(page, "utf-8")
    note(f"Wrote {output}")
