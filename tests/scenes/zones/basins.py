"""Small zones."""

import geopandas as gpd
import shapely

from tests.scenes.rasters import NORTH, UTM, WEST

# UTM's square metres are this much smaller on the ground, 250 km from the central meridian.
TRUE = 1 / 1.00074


def box(left, top, right, bottom):
    """In metres east and south of the test rasters' corner."""
    return shapely.box(WEST + left, NORTH - bottom, WEST + right, NORTH - top)


def frame(*shapes, crs=UTM, **columns):
    return gpd.GeoDataFrame(columns, geometry=list(shapes), crs=crs)
