"""Subcommands registered through entry points, so the library imports none of its dependants."""

from importlib.metadata import entry_points
from typing import Any

import click


class PluginGroup(click.Group):
    def __init__(self, *args: Any, entry_point_group: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._plugins = entry_points(group=entry_point_group)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*super().list_commands(ctx), *self._plugins.names})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._plugins.names:
            return super().get_command(ctx, cmd_name)
        command: click.Command = self._plugins[cmd_name].load()
        return command
