"""The shapes that pandas, GeoJSON and model servers' clients give to rows."""

import re
from dataclasses import replace
from itertools import islice
from typing import Any

from snowdepth.errors import TableError
from snowdepth.features.quantities import count_known
from snowdepth.tables.formats import Format, Limits
from snowdepth.tables.json.shapes import NO_NAMES, check_depth, from_plain, from_rows
from snowdepth.tables.table import Table

# Of MLflow, TensorFlow Serving and KServe, and what those allow beside the rows.
_ENVELOPES = frozenset({"instances", "inputs", "dataframe_records", "dataframe_split"})
_BESIDE = frozenset({"signature_name", "params", "parameters", "id"})
_EPSG = re.compile(r"(?i)EPSG.*?(\d{4,6})$")
_NESTED = frozenset({list, dict})
_SAMPLE = 200


def from_document(document: Any, limits: Limits, size: int) -> Table:
    if type(document) is list and document and _is_feature(document[0]):
        return _from_features({"features": document}, limits, size)
    if type(document) is not dict or _NESTED.isdisjoint(map(type, document.values())):
        return from_plain(document, limits, size)
    if _ENVELOPES.isdisjoint(document) and not any(map(_nests, document.values())):
        return from_plain(document, limits, size)
    keys = document.keys()
    if len(wrapped := keys - _BESIDE) == 1 and wrapped <= _ENVELOPES:
        return _from_envelope(document[wrapped.pop()], limits, size)
    if document.get("type") == "FeatureCollection":
        return _from_features(document, limits, size)
    if _is_feature(document):
        return _from_features({**document, "features": [document]}, limits, size)
    if keys - {"index", "index_names", "column_names"} == {"columns", "data"}:
        return _from_split(document, limits)
    if keys == {"schema", "data"}:
        return from_plain(document["data"], limits, size)
    _refuse_wrapper(document)
    if {*map(type, document.values())} == {dict}:
        return _from_labelled(document, limits, size)
    return from_plain(document, limits, size)


def _nests(value: Any) -> bool:
    """Whether this could be more than a cell or a column of cells."""
    return type(value) is dict or (type(value) is list and (not value or type(value[0]) in _NESTED))


def _is_feature(value: Any) -> bool:
    return type(value) is dict and value.get("type") == "Feature" and "geometry" in value


def _from_envelope(rows: Any, limits: Limits, size: int) -> Table:
    table = from_document(rows, limits, size)
    if {"name", "shape", "data"} <= {*table.names}:
        raise TableError("These are tensors. Send them to /v2/models/NAME/infer.")
    # TensorFlow's clients give a column the shape [rows, 1].
    columns = [
        [cell[0] if type(cell) is list and len(cell) == 1 else cell for cell in column]
        if column and type(column[0]) is list
        else column
        for column in table.columns
    ]
    return replace(table, columns=columns)


def _refuse_wrapper(document: dict[str, Any]) -> None:
    """What else a wrapper says, such as a unit or a model's name, would be lost with it."""
    if count_known(islice(document, _SAMPLE)):
        return
    is_labelled = {*map(type, document.values())} == {dict}
    for key, value in islice(document.items(), 10):
        inner = value[0] if type(value) is list and value else value
        if type(inner) is dict:
            is_row = is_labelled and not {*map(type, inner.values())} <= _NESTED
            holds_rows = not is_row and count_known(islice(inner, _SAMPLE)) > 1
        else:
            holds_rows = False
            if type(inner) is list and key in ("data", "rows", "values"):
                raise TableError(NO_NAMES)
        if holds_rows or key in _ENVELOPES:
            raise TableError(
                f"The rows are wrapped in {key[:60]!r}. Give what it holds by itself, or as "
                '{"instances": [...]} with no other key.'
            )


def _from_split(document: dict[str, Any], limits: Limits) -> Table:
    names, rows = document["columns"], document["data"]
    if not (type(names) is type(rows) is list and {*map(type, rows)} <= {list}):
        raise TableError('In orient=\'split\', "columns" is a list and "data" a list of lists.')
    limits.check(rows=len(rows), columns=len(names))
    for number, row in enumerate(rows, 1):
        if len(row) != len(names):
            raise TableError(
                f'Row {number:,} of "data" has {len(row):,} values for {len(names):,} "columns".'
            )
    columns = [[row[at] for row in rows] for at in range(len(names))]
    table = Table(tuple(map(str, names)), columns, len(rows), Format.JSON)
    table = _with_index(table, document.get("index"))
    check_depth(list(table.columns), 2, limits)
    return table


def _from_labelled(document: dict[str, dict[str, Any]], limits: Limits, size: int) -> Table:
    """pandas' orient='columns' has the names outside and the rows' labels inside; 'index' not."""
    outer, inner = (
        list(islice(keys, _SAMPLE)) for keys in (document, *islice(document.values(), 1))
    )

    def like_names(keys: list[str]) -> tuple[int, bool]:
        return count_known(keys), not all(key[:1].isdigit() for key in keys)

    if like_names(inner) > like_names(outer):
        return _with_index(from_rows(list(document.values()), limits, size), list(document))
    labels: dict[str, dict[str, Any]] = {}
    limits.check(columns=len(document))
    for name, column in document.items():
        limits.check(rows=max(len(column), len(labels)))
        for label, cell in column.items():
            labels.setdefault(label, {})[name] = cell
    if not labels:
        return Table(tuple(document), [[] for _ in document], 0, Format.JSON)
    return _with_index(from_rows(list(labels.values()), limits, size), list(labels))


def _with_index(table: Table, labels: Any) -> Table:
    """Labels come back as a column, unless they just count the rows."""
    if labels is None:
        return table
    if type(labels) is not list or len(labels) != table.rows:
        raise TableError('The "index" must have one label for each row of "data".')
    if all(str(label) == str(row) for row, label in enumerate(labels)):
        return table
    return replace(table, names=("index", *table.names), columns=[labels, *table.columns])


def _from_features(collection: dict[str, Any], limits: Limits, size: int) -> Table:
    """GeoJSON. Its CRS is a member that the standard has dropped, and that GDAL still writes."""
    try:
        rows = [
            {**(feature.get("properties") or {}), "geometry": feature["geometry"]}
            for feature in collection["features"]
        ]
        crs = None
        if collection.get("crs"):
            name = collection["crs"]["properties"]["name"]
            crs = "OGC:CRS84" if name.endswith("CRS84") else f"EPSG:{_EPSG.findall(name[:200])[0]}"
    except (LookupError, TypeError, AttributeError):
        raise TableError(
            "This GeoJSON needs a list of features with geometries, and any crs as an EPSG code."
        ) from None
    return replace(from_rows(rows, limits, size), geometry="geometry", crs=crs)
