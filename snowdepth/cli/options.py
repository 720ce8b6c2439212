"""Flags that several commands share, and how the library's messages name a flag."""

import shlex
from pathlib import Path
from typing import Any

import click

from snowdepth.addresses import is_address, local_path
from snowdepth.errors import AddressError
from snowdepth.wording import Value, as_text


class LocalPath(click.Path):
    """The type of every flag and argument that is a path. It refuses an address."""

    def __init__(self, **checks: bool) -> None:
        super().__init__(path_type=Path, **checks)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            local_path(value)
        except AddressError as error:
            self.fail(str(error), param, ctx)
        return super().convert(value, param, ctx)


class _FolderOrAddress(LocalPath):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return value if is_address(value) else super().convert(value, param, ctx)


EXISTING_FILE = LocalPath(exists=True, dir_okay=False)
OUTPUT_FILE = LocalPath(dir_okay=False)
# A flag that is repeated is singular, where Python takes a collection.
_SINGULAR = {"families": "family", "layers": "layer"}


def as_flag(keyword: str, value: Value) -> str:
    flag = "--" + _SINGULAR.get(keyword, keyword).replace("_", "-")
    if value is None or value is True:
        return flag
    if isinstance(value, dict):
        return " ".join(as_flag(keyword, f"{name}={file}") for name, file in value.items())
    return f"{flag} {shlex.quote(as_text(value))}"


def _or_the_groups(context: click.Context, option: click.Parameter, path: Any) -> Any:
    """The flag counts before a subcommand as well as after it, and outranks the environment."""
    if context.get_parameter_source("models_dir") is click.core.ParameterSource.COMMANDLINE:
        context.meta["snowdepth.models_dir"] = path
    return context.meta.get("snowdepth.models_dir", path)


models_dir = click.option(
    "--models-dir",
    type=_FolderOrAddress(file_okay=False),
    envvar="SNOWDEPTH_MODELS_DIR",
    show_envvar=True,
    callback=_or_the_groups,
    help="The model folder: a path, or an s3://, gs:// or az:// address. Default: ./models, and "
    "for reading, the shipped models too.",
)
model = click.option(
    "--model", "-m", metavar="NAME[@VERSION]", help="Default: the folder's default model."
)
extrapolate = click.option(
    "--extrapolate", is_flag=True, help="Give numbers also where the status is 'outside'."
)
overwrite = click.option("--overwrite", is_flag=True, help="Replace the output if it exists.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="A Dask scheduler whose workers see the same files."
)
