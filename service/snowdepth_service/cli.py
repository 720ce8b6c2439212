"""snowdepth serve"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from snowdepth.cli import options

_COUNT = click.IntRange(min=1)


def _setting(flag: str, help: str, **details: Any) -> Callable[[Any], Any]:
    """A flag that can also be set as a SNOWDEPTH_* variable."""
    variable = "SNOWDEPTH_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(
        flag, help=help, envvar=variable, show_envvar=True, show_default=True, **details
    )


@click.command()
@_setting("--host", "The address to listen on.", default="127.0.0.1")
@_setting("--port", "0 takes any free port.", default=8000, type=click.IntRange(0, 65535))
@_setting("--workers", "Processes, which share out the cores.", default=1, type=_COUNT)
@options.models_dir
@_setting("--api-keys-file", "A file of keys, one a line.", type=options.EXISTING_FILE)
@_setting("--allow-anonymous", "Ask for no key, even beyond loopback.", is_flag=True)
@_setting("--max-body-mib", "The largest body, as sent or once expanded.", default=256, type=_COUNT)
@_setting("--max-rows", "The most rows in one request.", default=2_000_000, type=_COUNT)
@_setting("--max-work-mib", "Bodies that a worker holds at once.", default=512, type=_COUNT)
@_setting("--stall-seconds", "How long a transfer may stand still.", default=30, type=_COUNT)
@_setting("--drain-seconds", "How long requests get after SIGTERM.", default=8, type=_COUNT)
@_setting("--drift-seconds", "How far back drift looks.", default=3600, type=_COUNT)
@_setting("--access-log", "Log every request, not only those that fail.", is_flag=True)
def serve(api_keys_file: Path | None, allow_anonymous: bool, **chosen: Any) -> None:
    """Answer over HTTP, with a page at / and the API's reference at /docs.

    Callers need a key if SNOWDEPTH_API_KEYS (comma-separated) or --api-keys-file gives any. Beyond
    loopback with neither, one is made and printed.

    \b
      snowdepth serve --port 8000
      curl localhost:8000/models
    """
    from snowdepth.store.folder import find_folder
    from snowdepth_service.http import api_keys as access
    from snowdepth_service.server import supervisor
    from snowdepth_service.settings import Settings

    folder = find_folder(chosen.pop("models_dir"))
    keys = access.configured_keys(api_keys_file)
    if keys and allow_anonymous:
        raise click.UsageError("Keys are set, and so is --allow-anonymous. Choose one.")
    listener = supervisor.listen(chosen.pop("host"), chosen.pop("port"))
    if not (keys or allow_anonymous or supervisor.is_loopback(listener)):
        keys = (access.new_key(),)
        click.echo(f"API key: {keys[0]}")
    supervisor.run(Settings(folder=folder, api_keys=keys, **chosen), listener)
