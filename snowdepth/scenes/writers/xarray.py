"""A map as an xarray Dataset, with the names and attributes that its NetCDF has."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import xarray as xr

from snowdepth.scenes.grid import Grid
from snowdepth.scenes.writers.netcdf import (
    DEPTH_NAMES,
    MAPPING,
    grid_variables,
    variable_attributes,
)


def grid_coordinates(grid: Grid) -> dict[str, Any]:
    coordinates = grid_variables(grid)
    if not grid.is_upright:  # then only the transform can place it
        del coordinates["x"], coordinates["y"]
    return coordinates


def answers_dataset(
    arrays: Mapping[str, Any], dims: Sequence[Hashable], coordinates: Any, tags: Mapping[str, str]
) -> xr.Dataset:
    variables = {
        name: (dims, array, variable_attributes(name, DEPTH_NAMES.get(name, name)))
        for name, array in arrays.items()
    }
    dataset = xr.Dataset(variables, coordinates, {"Conventions": "CF-1.10", **tags})
    is_crs = {"crs_wkt", "grid_mapping_name", MAPPING}.intersection
    for crs in [name for name, each in dataset.coords.items() if is_crs(each.attrs)][:1]:
        for variable in dataset.data_vars.values():
            variable.attrs["grid_mapping"] = crs
    return dataset
