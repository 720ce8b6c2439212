"""snowdepth serve"""

import os
import secrets
from functools import cache
from typing import Any

import click

from snowdepth.cli import options

_COUNT = click.IntRange(min=1)


def _flag(name: str, help: str, default: Any) -> click.Option:
    kinds = {bool: click.BOOL, int: _COUNT, str: click.STRING, type(None): options.EXISTING_FILE}
    return click.Option(
        ["--" + name.replace("_", "-")],
        type=kinds[type(default)],
        is_flag=type(default) is bool,
        default=default,
        help=help,
        envvar=f"SNOWDEPTH_{name.upper()}",
        show_envvar=True,
        show_default=True,
    )


class _Port(click.Option):
    def resolve_envvar_value(self, ctx: click.Context) -> str | None:
        # Beside a Service named snowdepth, Kubernetes gives each pod SNOWDEPTH_PORT=tcp://IP:PORT.
        # That is where to call the Service, and says nothing of where to listen.
        values = (os.environ.get(name) for name in self.envvar or ())
        return next((value for value in values if value and "://" not in value), None)


@cache
def _flags() -> list[click.Parameter]:
    from snowdepth_service.settings import Settings

    fields = Settings.model_fields.items()
    return [
        _flag("host", "The address to listen on.", "127.0.0.1"),
        _Port(
            ["--port"],
            type=click.IntRange(0, 65535),
            default=8000,
            help="0 takes any free port.",
            envvar=["SNOWDEPTH_PORT", "PORT"],  # Cloud Run and its like set the second
            show_envvar=True,
            show_default=True,
        ),
        _flag("workers", "Processes, which share out the cores.", 1),
        _flag("drain_seconds", "How long requests get after SIGTERM.", 8),
        *(_flag(name, each.description, each.default) for name, each in fields if each.description),
    ]


class _Serve(click.Command):
    """Its flags are made on demand, so that `snowdepth --help` does not wait for pydantic."""

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*_flags(), *super().get_params(ctx)]


@click.command(cls=_Serve)
@options.models_dir
def serve(host: str, port: int, workers: int, drain_seconds: int, **chosen: Any) -> None:
    """Answer over HTTP, with a page at / and the API's reference at /docs.

    Callers need a key if SNOWDEPTH_API_KEYS (comma-separated) or --api-keys-file gives any. Beyond
    loopback with neither, one is made and printed.

    \b
      snowdepth serve --port 8000
      curl localhost:8000/models
    """
    from snowdepth.store.folder import find_folder
    from snowdepth_service.server import listening, supervisor
    from snowdepth_service.settings import Settings

    settings = Settings(**chosen)
    folder = find_folder(settings.models_dir, may_be_stale=True)
    if not folder.behind:  # so that a later worker cannot find another folder than the first did
        settings.models_dir = folder.location
    listener = listening.listen(host, port)
    if not (settings.api_keys or settings.allow_anonymous or listening.is_loopback(listener)):
        settings.api_keys = (secrets.token_hex(24),)
        click.echo(f"API key: {settings.api_keys[0]}")
    supervisor.run(settings, listener, workers, drain_seconds)
