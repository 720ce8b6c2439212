"""A season's last map, and each station's measured and left-out curves."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.dates import AutoDateLocator, DateFormatter

from snowdepth.arrays import Array, Floats
from snowdepth.scenes.writers.quick_look import Marks, QuickLook, captioned_figure

_ACROSS, _MOST_STATIONS = 3, 24


class Curves(NamedTuple):
    """Sums from the first of `times` to each later one, as (pairs, stations), in metres."""

    names: list[str]
    times: Array
    measured: Floats
    left_out: Floats
    half_width: Floats


def draw_season(
    path: Path,
    title: str,
    look: QuickLook,
    marks: Sequence[Marks],
    curves: Curves,
    cautions: Sequence[str],
) -> None:
    known = np.flatnonzero(np.isfinite(curves.measured[0]))
    shown, lines = known[:_MOST_STATIONS], math.ceil(len(known[:_MOST_STATIONS]) / _ACROSS)
    if len(known) > len(shown):
        cautions = [*cautions, f"The first {len(shown)} of {len(known)} stations are drawn."]
    days = np.datetime_as_string(curves.times[[0, -1]], "D")
    heights = (5.2, 1.9 * lines + 0.4)
    figure = captioned_figure(f"{title}, {days[0]} to {days[1]}", sum(heights), cautions)
    # Subfigures would not keep to the room that the title and the cautions leave.
    parts = figure.add_gridspec(2, 1, height_ratios=heights)
    left, right = parts[0].subgridspec(1, 2).subplots(sharex=True, sharey=True, squeeze=False)[0]
    keys = look.draw(left, "change in SWE (m)", signed=True, marks=marks)
    look.draw_widths(right, marks=marks)
    right.label_outer()
    panels = parts[1].subgridspec(lines, _ACROSS).subplots(sharex=True, sharey=True, squeeze=False)
    for axes, at in zip(panels.flat, shown, strict=False):
        measured, retrieved, half = (1000 * np.r_[0, each[:, at]] for each in curves[2:])
        axes.plot(curves.times, measured, "o-", color="black", markersize=3, label="measured")
        axes.plot(
            curves.times, retrieved, "s-", color="C0", markersize=3, label="radar, station left out"
        )
        axes.fill_between(
            curves.times, retrieved - half, retrieved + half, alpha=0.2, label="its 90% interval"
        )
        axes.set_title(curves.names[at][:40], fontsize="medium", parse_math=False)
        axes.set_ylabel("change in SWE (mm)")
        axes.xaxis.set(
            major_locator=AutoDateLocator(minticks=3, maxticks=6),
            major_formatter=DateFormatter("%d %b"),
        )
        axes.label_outer()
    for axes in panels.flat[len(shown) :]:
        axes.set_visible(False)
    panels[0, 0].legend(fontsize="small", frameon=False, loc="upper left")
    figure.legend(handles=keys, loc="outside upper right", ncols=6, frameon=False)
    figure.savefig(path, format="png", pil_kwargs={"compress_level": 1})
