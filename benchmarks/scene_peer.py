"""The usual script: rasterio windows through scikit-learn, on two threads, to a tiled GeoTIFF.

It writes depth alone, with no interval, status, overviews or quick-look.
Arguments: the pickled pipeline, the output, and one raster for each feature in order.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Lock

import joblib
import numpy as np
import rasterio


def main(pickle, output, *rasters):
    # Less our first step, which only matches names.
    pipeline = joblib.load(pickle)[1:]
    # A window for each thread is quicker than sharing each window's trees between them.
    pipeline[-1].n_jobs = 1
    sources, lock = [rasterio.open(path) for path in rasters], Lock()
    profile = sources[0].profile | {"compress": "deflate", "zlevel": 1}
    with rasterio.open(output, "w", **profile) as depth_map, ThreadPoolExecutor(2) as pool:

        def map_window(window):
            with lock:
                features = np.dstack([source.read(1, window=window) for source in sources])
            known = np.isfinite(features).all(axis=2)
            depth = np.full(known.shape, np.nan, np.float32)
            if known.any():
                depth[known] = pipeline.predict(features[known].astype(np.float64))
            with lock:
                depth_map.write(depth, 1, window=window)

        list(pool.map(map_window, [window for _, window in depth_map.block_windows(1)]))


if __name__ == "__main__":
    main(*sys.argv[1:])
