"""`snowdepth summarize` on a simulated map and two cores, against exactextract by itself.

Run as `python -m benchmarks.basins`. The peer sums the map's value and its two bounds over each
zone. It gives no true areas, and no estimate for withheld ground.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import click
import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from benchmarks.processes import SNOWDEPTH, on_cores, timed
from benchmarks.results import US, Results
from snowdepth.answers import Answers
from snowdepth.scenes.simulation.fields import places, simulated_grid
from snowdepth.scenes.simulation.landscape import Landscape
from snowdepth.scenes.writers.geotiff import cog_writer

FULL_SIZE = (4768, 7014)
PEER = "exactextract"
_PEER_SCRIPT = """
import sys, exactextract, geopandas
from exactextract.raster import RasterioRasterSource
from rasterio import open
bands = [RasterioRasterSource(open(sys.argv[1]), band, name=str(band)) for band in (1, 2, 3)]
zones = geopandas.read_file(sys.argv[2])
exactextract.exact_extract(bands, zones, ["sum", "count"], output="pandas").to_csv(sys.argv[3])
"""


def write_map(path: Path, grid):
    landscape = Landscape(0, grid.width * grid.spacing)
    units = dict.fromkeys(Answers._fields, "")
    with cog_writer(path, grid, units, {"scene_simulated": "true"}) as write:
        for window in grid.windows():
            ground = landscape(places(grid, window))
            withheld = ground["vegetation_height"] > 8
            depth = np.where(withheld, np.nan, ground["true_depth"])
            write(np.array([depth, depth - 0.3, depth + 0.3, withheld], np.float32), window)


def write_zones(path: Path, grid, count: int):
    """They tile the map, with a vertex every 30 m."""
    corners = np.array([grid.transform @ (0, grid.height), grid.transform @ (grid.width, 0)])
    whole = shapely.box(*corners.ravel())
    centres = shapely.multipoints(np.random.default_rng(0).uniform(*corners, (count, 2)))
    cells = shapely.get_parts(shapely.voronoi_polygons(centres, extend_to=whole))
    zones = shapely.segmentize(shapely.intersection(cells, whole), 30)
    gpd.GeoDataFrame(geometry=zones, crs=grid.crs).to_file(path)


def commands(depth: Path, zones: Path):
    ours = [*SNOWDEPTH, "summarize", depth, "--zones", zones, "--overwrite", "-o"]
    return {
        US: on_cores("0,1", *ours, depth.with_name("ours.csv")),
        PEER: on_cores(
            "0,1", sys.executable, "-c", _PEER_SCRIPT, depth, zones, depth.with_name("peer.csv")
        ),
    }


def run(bench, size=FULL_SIZE):
    results, grid = Results(), simulated_grid(size, 6)
    with TemporaryDirectory(dir=bench.out) as scratch:
        write_map(depth := Path(scratch, "depth.tif"), grid)
        for count in (12, 1000):
            write_zones(zones := Path(scratch, f"{count}.gpkg"), grid, count)
            contenders = commands(depth, zones)
            subprocess.run(contenders[US], check=True, capture_output=True)  # compiles the kernels
            for _ in range(bench.rounds):
                for contender, command in contenders.items():
                    seconds, peak = timed(command)
                    work = f"summarize, {size[0]:,} x {size[1]:,} pixels, {count:,} zones"
                    results.add(work, "s", contender, seconds)
                    results.add(f"{work}, peak memory", "MiB", contender, peak)
            ours, peer = (pd.read_csv(Path(scratch, f"{x}.csv")) for x in ("ours", "peer"))
            np.testing.assert_allclose(ours["mean"], peer["1_sum"] / peer["1_count"], atol=1e-5)
    results.print()


@click.command(help=__doc__)
@click.option("--size", type=(int, int), default=FULL_SIZE, metavar="ROWS COLUMNS")
@click.option("--out", type=click.Path(path_type=Path), default="benchmarks/out")
@click.option("--rounds", default=3)
def main(size, out, rounds):
    out.mkdir(parents=True, exist_ok=True)
    run(SimpleNamespace(out=out.absolute(), rounds=rounds), size)


if __name__ == "__main__":
    main()
