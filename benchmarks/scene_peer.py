"""The usual script: rasterio windows through scikit-learn, on two threads, to a tiled GeoTIFF.

It writes depth alone, with no interval, status, overviews or quick-look.
Arguments: the pickled pipeline, the output, and one raster for each feature in order. If the
model has more features, the last raster is a DEM and they are its terrain.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Lock

import joblib
import numpy as np
import rasterio


def terrain(dem, pool):
    """Slope, eastness, northness and topographic position, over the whole DEM at once."""
    from scipy.ndimage import sobel
    from scipy.signal import oaconvolve, windows

    heights, spacing = dem.read(1), dem.res[0]
    heights -= heights.mean()  # keeps float32's digits for the relief

    def position(metres):
        # By FFT, which is many times quicker than gaussian_filter at these widths.
        sigma, mean = metres / spacing, heights
        bell = windows.gaussian(2 * round(3 * sigma) + 1, sigma).astype(np.float32)
        for _ in range(2):
            weight = oaconvolve(np.ones(mean.shape[1], np.float32), bell, "same")
            mean = (oaconvolve(mean, bell[None], "same", axes=1) / weight).T
        return heights - mean

    east, south = pool.map(lambda axis: sobel(heights, axis) / (8 * spacing), (1, 0))
    rise = np.hypot(east, south)
    length = np.hypot(1, rise)
    positions = pool.map(position, (30, 100, 300, 1000))
    return [np.arctan(rise), -east / length, south / length, *positions]


def main(pickle, output, *rasters):
    # Less our first step, which only matches names.
    pipeline = joblib.load(pickle)[1:]
    # A window for each thread is quicker than sharing each window's trees between them.
    pipeline[-1].n_jobs = 1
    sources, lock = [rasterio.open(path) for path in rasters], Lock()
    profile = sources[0].profile | {"compress": "deflate", "zlevel": 1}
    with rasterio.open(output, "w", **profile) as depth_map, ThreadPoolExecutor(2) as pool:
        has_terrain = pipeline[-1].n_features_in_ > len(sources)
        derived = terrain(sources[-1], pool) if has_terrain else []

        def map_window(window):
            with lock:
                layers = [source.read(1, window=window) for source in sources]
            features = np.dstack(layers + [each[window.toslices()] for each in derived])
            known = np.isfinite(features).all(axis=2)
            depth = np.full(known.shape, np.nan, np.float32)
            if known.any():
                depth[known] = pipeline.predict(features[known].astype(np.float64))
            with lock:
                depth_map.write(depth, 1, window=window)

        list(pool.map(map_window, [window for _, window in depth_map.block_windows(1)]))


if __name__ == "__main__":
    main(*sys.argv[1:])
