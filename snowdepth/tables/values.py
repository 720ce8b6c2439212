"""From named columns to canonical numbers."""

import numpy as np

from snowdepth.arrays import Values
from snowdepth.features import NODATA, match_features
from snowdepth.tables.table import Table


def read_values(table: Table, features: tuple[str, ...]) -> Values:
    """The named features in canonical units: NaN where missing, infinity where not a number."""
    values = np.empty((len(features), table.rows))
    for row, match in zip(values, match_features(table.names, features), strict=True):
        row[:] = table.columns[match.column]
        row[row == NODATA] = np.nan
        row *= match.factor
    return values
