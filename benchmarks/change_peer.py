"""The usual script for a change in SWE: rasterio and NumPy, with the same four bands in a COG."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from rasterio import warp

folder, stations, output = map(Path, sys.argv[1:])
layers = {}
for name in ("unwrapped_phase", "incidence_angle", "coherence", "connected_component"):
    with rasterio.open(folder / f"{name}.tif") as dataset:
        layers[name], profile, tags = dataset.read(1), dataset.profile, dataset.tags()
phase, incidence, coherence, component = layers.values()

table = pd.read_csv(stations).set_index(["date", "station"])
first, second = (table.loc[day] for day in tags["scene_dates"].split("/"))
x, y = warp.transform("EPSG:4326", profile["crs"], [*first.longitude], [*first.latitude])
rows, columns = rasterio.transform.rowcol(profile["transform"], x, y)
rate = np.float32(2 * np.pi / float(tags["scene_wavelength"])) * (1.59 + incidence**2.5)
residual = phase[rows, columns] - rate[rows, columns] * (second.swe_mm - first.swe_mm).values / 1000

ok = (coherence >= 0.35) & (incidence < np.radians(80)) & (component == 1)
change = np.where(ok, (phase - np.float32(residual.mean())) / rate, np.nan)
variance = (1 - coherence**2) / (36 * coherence**2) + np.float32(residual.var(ddof=1))
half = 1.645 * np.sqrt(variance) / rate
settings = {"compress": "DEFLATE", "level": 1, "predictor": "YES", "overview_resampling": "NEAREST"}
place = {key: profile[key] for key in ("width", "height", "crs", "transform", "dtype", "nodata")}
with rasterio.open(output, "w", "COG", count=4, num_threads=2, **place, **settings) as dataset:
    for band, pixels in enumerate((change, change - half, change + half, ~ok), 1):
        dataset.write(pixels.astype(np.float32), band)
