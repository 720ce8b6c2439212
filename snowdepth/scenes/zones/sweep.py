"""One pass over a map's windows, for any number of zones."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from rasterio.windows import Window

from snowdepth.progress import Progress
from snowdepth.scenes.errors import SceneError
from snowdepth.scenes.windows import over_windows
from snowdepth.scenes.zones.footprint import Footprint, place, place_alone
from snowdepth.scenes.zones.outlines import Zone
from snowdepth.scenes.zones.tally import Tallier, Tally, merged

_WINDOW = 512


def tally_zones(
    zones: list[Zone], tallier: Tallier, progress: Progress
) -> Iterator[tuple[int, Footprint, Tally]]:
    """Each zone as soon as its last window is read, so that few are in memory at a time."""
    snow, grid = tallier.snow, tallier.snow.grid
    placed = {at: found for at, zone in enumerate(zones) if (found := place(zone, grid))}
    if not placed:
        raise SceneError(
            f"No zone touches {snow.file}: it lies {grid.whereabouts()}, and the first zone "
            f"{place_alone(zones[0]).grid.whereabouts()}. If they show the same ground, one has a "
            "wrong CRS."
        )
    meeting, left = defaultdict(list), Counter[int]()
    for at, footprint in placed.items():
        if reach := footprint.within(grid.whole):
            rows, columns = (range(a // _WINDOW, -(-b // _WINDOW)) for a, b in reach.toranges())
            for corner in ((row * _WINDOW, column * _WINDOW) for row in rows for column in columns):
                meeting[corner].append(at)
                left[at] += 1
    for at, zone in enumerate(zones):
        if at not in left:
            alone = place_alone(zone)
            yield at, alone, merged([tallier.off_map(alone, alone)])

    def work(window: Window) -> dict[int, Tally]:
        here = meeting.get((window.row_off, window.col_off))
        tallies = tallier.on_map([placed[at] for at in here], window) if here else []
        return dict(zip(here or [], tallies, strict=True))

    layers, parts = [*snow.layers, *filter(None, [tallier.dem])], defaultdict(list)
    running = over_windows(work, grid, layers, size=_WINDOW, progress=progress, step="Totalling")
    with running as results:
        for _, tallies in results:
            for at, tally in tallies.items():
                parts[at].append(tally)
                left[at] -= 1
                if not left[at]:
                    if beyond := placed[at].beyond():
                        parts[at].append(tallier.off_map(placed[at], beyond))
                    yield at, placed[at], merged(parts.pop(at))
