"""The root command, and the one place where errors become messages."""

import atexit
import gc
import signal
from typing import Any

import click

from snowdepth.cli.options import as_flag
from snowdepth.cli.plugins import PluginGroup
from snowdepth.errors import SnowdepthError
from snowdepth.wording import options_spelt


class _Root(PluginGroup):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with options_spelt(as_flag):
                return super().invoke(ctx)
        except SnowdepthError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` leaves
        except OSError as error:
            raise click.ClickException(str(error)) from error


@click.group(
    cls=_Root,
    entry_point_group="snowdepth.commands",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="snowdepth")
def root() -> None:
    """Snow depth from L-band InSAR, with an interval and a status for every answer."""


def main() -> None:
    # Stop on SIGTERM as on Ctrl-C, so that partial outputs are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The last garbage collections would take a third of a short run.
    atexit.register(gc.freeze)
    root(prog_name="snowdepth")
