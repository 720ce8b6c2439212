"""Flags that name a table's columns, and that choose among field points."""

from collections.abc import Callable
from typing import Any

import click

depth_column = click.option(
    "--depth-column",
    metavar="COLUMN",
    help="The column of depths. It may add a unit, as in 'probe (cm)'. Default: snow_depth or HS.",
)
coordinate_columns = click.option(
    "--coordinate-columns",
    metavar="EAST,NORTH",
    callback=lambda context, option, given: (
        [name.strip() for name in given.split(",")] if given else []
    ),
    help="Two columns of coordinates, or one of WKT points. Default: found by name.",
)
date_column = click.option(
    "--date-column", metavar="COLUMN", help="The column of dates. Default: found by name."
)
date = click.option(
    "--date",
    metavar="DAY[/DAY]",
    help="Use only the points of this day, month or span, such as 2021-02-01/2021-02-05.",
)


def of_points(command: Callable[..., Any]) -> Callable[..., Any]:
    return depth_column(coordinate_columns(date_column(date(command))))
