"""Each zone's volume by date and by elevation, or failing those, the zones side by side."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from snowdepth.scenes.writers.quick_look import captioned_figure

_ACROSS, _MOST_PANELS, _MOST_BARS = 3, 6, 30
_VOLUMES = ["covered_volume_m3", "volume_m3", "lower_m3", "upper_m3"]
_COVERED, _WHOLE = "#1f5f99", "#a9cbe8"


def draw_totals(
    path: Path,
    wholes: pd.DataFrame,
    banded: pd.DataFrame,
    label: str,
    factor: float,
    notes: Sequence[str],
    simulated: bool,
) -> None:
    """`factor` turns the tables' volumes into what `label` names."""
    drawers = [(_by_date, wholes)] * ("date" in wholes)
    if len(banded):
        last = banded[banded["date"] == banded["date"].max()] if "date" in banded else banded
        drawers.append((_by_elevation, last.dropna(subset="elevation_from_m")))
    mapped = wholes["area_m2"] * wholes["covered_share"]
    covered = mapped.groupby(wholes["zone"], sort=False).max()
    rank = covered.rank(method="first", ascending=False)
    most = max(1, min(_MOST_PANELS if drawers else _MOST_BARS, (covered > 0).sum()))
    if len(shown := covered.index[rank <= most]) < len(covered):
        notes = [*notes, f"Drawn: the {most} of {len(covered):,} zones with most mapped ground."]
    panels = [
        (draw, table[table["zone"] == zone], zone) for draw, table in drawers for zone in shown
    ] or [(_by_zone, wholes[wholes["zone"].isin(shown)], "")]
    across = min(len(shown), _ACROSS) if len(shown) > 1 and drawers else len(panels)
    lines = -(-len(panels) // across)
    height = 3.6 * lines + 0.6 if drawers else 1.6 + 0.3 * len(shown)
    title = f"SIMULATED {label}, by volume" if simulated else f"{label.capitalize()}, by volume"
    figure = captioned_figure(title, height, notes)
    keys: dict[str, Artist] = {}
    for number, (draw, rows, zone) in enumerate(panels, 1):
        axes = figure.add_subplot(lines, across, number)
        is_large = rows[_VOLUMES].abs().max(axis=None) * factor >= 1e6
        scaled = rows.assign(**{x: rows[x] * factor / (1e6 if is_large else 1) for x in _VOLUMES})
        draw(axes, scaled, f"{label} ({'million ' * bool(is_large)}m³)")
        axes.set_title(f"zone {zone}" if zone.isdecimal() else zone[:40], parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
        handles, labels = axes.get_legend_handles_labels()
        keys |= zip(labels, handles, strict=True)
    figure.legend(keys.values(), keys, loc="outside upper right", ncols=3, frameon=False)
    figure.savefig(path, format="png")


def _bars(axes: Axes, rows: pd.DataFrame, middles: pd.Series, thickness: float, label: str) -> None:
    axes.barh(middles, rows["volume_m3"], 0.9 * thickness, color=_WHOLE, label="whole zone")
    axes.barh(
        middles, rows["covered_volume_m3"], 0.5 * thickness, color=_COVERED, label="covered part"
    )
    axes.hlines(middles, rows["lower_m3"], rows["upper_m3"], "black", label="90% interval")
    axes.axvline(0, color="grey", linewidth=0.8)
    axes.set_xlabel(label)


def _by_elevation(axes: Axes, rows: pd.DataFrame, label: str) -> None:
    floors, ceilings = rows["elevation_from_m"], rows["elevation_to_m"]
    day = f", by {rows['date'].max():%d %b %Y}" if "date" in rows and len(rows) else ""
    _bars(axes, rows, (floors + ceilings) / 2, (ceilings - floors).max(), label + day)
    axes.set_ylabel("elevation (m)")


def _by_zone(axes: Axes, rows: pd.DataFrame, label: str) -> None:
    places = -np.arange(len(rows))
    _bars(axes, rows, places, 0.9, label)
    axes.set_yticks(places, [zone[:40] for zone in rows["zone"]], parse_math=False)


def _by_date(axes: Axes, rows: pd.DataFrame, label: str) -> None:
    dates = rows["date"]
    axes.vlines(dates, rows["lower_m3"], rows["upper_m3"], "black", label="90% interval")
    axes.plot(dates, rows["volume_m3"], "o-", color=_WHOLE, linewidth=3, label="whole zone")
    axes.plot(dates, rows["covered_volume_m3"], ".-", color=_COVERED, label="covered part")
    axes.axhline(0, color="grey", linewidth=0.8)
    ticks = dates.iloc[:: -(-len(dates) // 5)]
    axes.set_xticks(ticks, ticks.dt.strftime("%d %b\n%Y"))
    axes.set_ylabel(label)
