"""`snowdepth change` against rasterio + NumPy, and `season`'s memory, on simulated pairs."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import SNOWDEPTH, on_cores, timed
from benchmarks.results import US, Results
from benchmarks.scene import FULL_SIZE
from snowdepth import simulate_season


def run(bench):
    results = Results()

    def measure(work, contender, *command):
        seconds, peak = timed(on_cores("0,1", *command))
        results.add(work, "s", contender, seconds)
        results.add(f"{work}, peak memory", "MiB", contender, peak)

    with TemporaryDirectory(dir=bench.out) as scratch:
        folder = Path(scratch)
        files = simulate_season(folder / "winter", pairs=30, size=(1024, 1024), spacing=12)
        pairs = [path for name, path in files.items() if name.startswith("pair")]
        flags = "--stations", files["stations"], "--overwrite", "-o"
        timed([*SNOWDEPTH, "change", pairs[0], *flags, folder / "ours.tif"])  # compiles the kernels
        for count in (3, 30):
            command = *SNOWDEPTH, "season", *pairs[:count], *flags, folder / "season.nc"
            measure(f"season, {count} pairs of a million pixels", US, *command)
        for size in ((300, 300), FULL_SIZE):
            files = simulate_season(folder, pairs=1, size=size, spacing=6, overwrite=True)
            pair, stations = files["pair-2026-01-05"], files["stations"]
            ours = *SNOWDEPTH, "change", pair, "--stations", stations, "--overwrite", "-o"
            theirs = sys.executable, "-m", "benchmarks.change_peer", pair, stations
            work = f"change, {size[0]:,} x {size[1]:,} pixels"
            for _ in range(bench.rounds):
                measure(work, US, *ours, folder / "ours.tif")
                measure(work, "rasterio + NumPy", *theirs, folder / "peer.tif")
    results.print()
