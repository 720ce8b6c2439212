"""Small maps and zones."""

import geopandas as gpd
import numpy as np
import shapely

from tests.scenes.rasters import NORTH, UTM, WEST, write_raster

# UTM's square metres are this much smaller on the ground, 250 km from the central meridian.
TRUE = 1 / 1.00074


def box(left, top, right, bottom):
    """In metres east and south of the test rasters' corner."""
    return shapely.box(WEST + left, NORTH - bottom, WEST + right, NORTH - top)


def frame(*shapes, crs=UTM, **columns):
    return gpd.GeoDataFrame(columns, geometry=list(shapes), crs=crs)


def write_map(path, values, half_width=0.2, name="snow_depth", status=0, **options):
    values = np.asarray(values, float)
    bands = [
        values,
        values - half_width,
        values + half_width,
        np.where(np.isnan(values), 2, status),
    ]
    return write_raster(path, bands, descriptions=(name, "lower", "upper", "status"), **options)
