"""Arrow types in which a few bytes can stand for many, and how many that is."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from snowdepth.arrays import Array, Floats
from snowdepth.errors import TableError
from snowdepth.tables.buffers import is_null, to_numpy, view
from snowdepth.tables.cells import run_of_each_row
from snowdepth.tables.formats import Limits


def check_schema(schema: pa.Schema, limits: Limits) -> list[int]:
    """The positions of the columns that can be larger than their buffers."""
    limits.check_names(schema.names)
    repeating, count = set(), 0
    for position, field in enumerate(schema):
        for kind in _types_within(field.type, limits):
            count += 1
            limits.check(columns=count // 4)
            if _repeats_values(kind):
                repeating.add(position)
    return sorted(repeating)


def _types_within(kind: Any, limits: Limits, depth: int = 1) -> Iterator[pa.DataType]:
    """A type and all the types inside it."""
    limits.check(depth=depth)
    yield kind
    for each in _inner_types(kind):
        yield from _types_within(each, limits, depth + 1)


def _inner_types(kind: pa.DataType) -> list[pa.DataType]:
    if isinstance(kind, pa.BaseExtensionType):
        return [kind.storage_type]
    if pa.types.is_dictionary(kind):
        return [kind.value_type]
    return [kind.field(position).type for position in range(kind.num_fields)]


def null_slots(kind: pa.DataType) -> list[int]:
    """For each leaf of a type, the values that one null can become: a fixed-size list has all."""
    size = kind.list_size if pa.types.is_fixed_size_list(kind) else 1
    return [size * slots for each in _inner_types(kind) for slots in null_slots(each)] or [1]


def _repeats_values(kind: pa.DataType) -> bool:
    """Whether a few bytes of this type can stand for many, or do once it is written as text."""
    types = pa.types
    return bool(
        types.is_dictionary(kind)
        or types.is_nested(kind)
        or types.is_run_end_encoded(kind)
        or kind in (pa.string_view(), pa.binary_view())
    )


def cell_bytes(array: pa.Array) -> Floats:
    """The size of each cell of a valid array, were every repeat written out."""
    kind, types = array.type, pa.types
    if not len(array):
        return np.empty(0)
    if isinstance(kind, pa.BaseExtensionType):
        return cell_bytes(array.storage)
    if types.is_dictionary(kind):
        sizes = np.append(cell_bytes(array.dictionary), 8.0)
        return sizes[np.where(is_null(array.indices), -1, to_numpy(array.indices, np.int64))]
    if types.is_run_end_encoded(kind):
        return cell_bytes(array.values)[run_of_each_row(array)]
    if types.is_union(kind):
        raise TableError("Columns of Arrow's union type are not supported. Leave them out.")
    if types.is_struct(kind):
        fields = (cell_bytes(array.field(at)) + len(field.name) for at, field in enumerate(kind))
        return sum(fields, np.ones(len(array)))
    if types.is_nested(kind):
        before = np.concatenate([[0], np.cumsum(cell_bytes(array.values))])
        starts, stops = _list_bounds(array)
        return np.asarray(8 + before.take(stops, mode="clip") - before.take(starts, mode="clip"))
    if kind in (pa.string_view(), pa.binary_view()):
        # Arrow's validation passes over the view behind a null, but its casts then follow it.
        _, *buffers = array.buffers()
        every = pa.Array.from_buffers(
            pa.binary_view(), len(array), [None, *buffers], 0, array.offset
        )
        every.validate(full=True)
        return 8.0 + view(buffers[0], np.int32, 16 * array.offset, 4 * len(array))[::4]
    if kind in (pa.string(), pa.binary(), pa.large_string(), pa.large_binary()):
        offset = np.dtype(np.int32 if kind in (pa.string(), pa.binary()) else np.int64)
        ends = view(array.buffers()[1], offset, offset.itemsize * array.offset, len(array) + 1)
        return 8.0 + np.diff(ends)
    return np.full(len(array), 8.0 if types.is_null(kind) else max(8.0, kind.bit_width / 8))


def _list_bounds(array: pa.Array) -> tuple[Array, Array]:
    if pa.types.is_fixed_size_list(array.type):
        starts = (array.offset + np.arange(len(array))) * array.type.list_size
        return starts, starts + array.type.list_size
    offsets = to_numpy(array.offsets, np.int64)
    if len(offsets) == len(array):  # a list view
        return offsets, offsets + to_numpy(array.sizes, np.int64)
    return offsets[:-1], offsets[1:]
