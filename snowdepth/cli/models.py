"""snowdepth models: what is in the folder, and which of it answers."""

from pathlib import Path

import click

from snowdepth.cli import console, options
from snowdepth.cli.plugins import PluginGroup


@click.group(
    cls=PluginGroup, entry_point_group="snowdepth.models_commands", invoke_without_command=True
)
@options.models_dir
@options.as_json
@click.pass_context
def models(context: click.Context, models_dir: Path | str | None, as_json: bool) -> None:
    """List, inspect and choose models.

    \b
    snowdepth models
    snowdepth models show radar-forest
    snowdepth models use radar-forest@1
    """
    if (subcommand := context.invoked_subcommand) is None:
        context.invoke(list_models, models_dir=models_dir, as_json=as_json)
    elif as_json:
        context.default_map = {subcommand: {"as_json": True}}


@models.command("list")
@options.models_dir
@options.as_json
def list_models(models_dir: Path | str | None, as_json: bool) -> None:
    """List each model's current version and its held-out scores."""
    from snowdepth.errors import DamagedModelError
    from snowdepth.store.folder import find_folder

    folder = find_folder(models_dir)
    default = folder.default()
    manifests, damaged = [], {}
    for name in folder.names():
        try:
            manifests.append(folder.manifest(name))
        except DamagedModelError as error:
            damaged[name] = str(error)
    if as_json:
        listed = [manifest.summary() for manifest in manifests]
        console.print_json({"default": default, "models": listed, "damaged": damaged})
        return
    console.print_table(
        ("", "model", "version", *console.SCORE_HEADINGS, "beats the mean", "features"),
        (
            [
                "*" if manifest.name == default else "",
                manifest.name,
                str(manifest.version),
                *manifest.scores.cells(),
                "yes" if manifest.beats_mean else "NO",
                ", ".join(manifest.feature_names),
            ]
            for manifest in manifests
        ),
    )
    rest = ", with the shipped models behind it" if folder.behind else ""
    console.note(f"* is the default. The folder is {folder.location}{rest}.")
    for message in damaged.values():
        console.note(message)


@models.command()
@click.argument("model", metavar="NAME[@VERSION]")
@options.models_dir
@options.as_json
def show(model: str, models_dir: Path | str | None, as_json: bool) -> None:
    """Print a model's card: features, ranges, scores and data."""
    from snowdepth.cli.card import print_card
    from snowdepth.store.folder import find_folder

    folder = find_folder(models_dir)
    manifest = folder.manifest(model)
    versions = folder.versions(manifest.name)
    if as_json:
        console.print_json({**manifest.model_dump(mode="json"), "versions": versions})
    else:
        print_card(manifest, versions)


@models.command()
@click.argument("model", metavar="NAME[@VERSION]")
@options.models_dir
def use(model: str, models_dir: Path | str | None) -> None:
    """Make a version current until the next is published. NAME alone means its newest."""
    from snowdepth.store import publishing
    from snowdepth.store.folder import find_folder

    name, version = publishing.use(find_folder(models_dir), model)
    click.echo(f"{name} now answers with version {version}.")


@models.command()
@click.argument("name")
@options.models_dir
def default(name: str, models_dir: Path | str | None) -> None:
    """Choose the model that answers when none is named."""
    from snowdepth.store.folder import find_folder
    from snowdepth.store.publishing import set_default

    folder = find_folder(models_dir)
    set_default(folder, name)
    click.echo(f"The default model is {name}.")
    if not folder.manifest(name).beats_mean:
        console.note("It does no better than always predicting the mean depth.")
