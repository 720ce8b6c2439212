"""Enough of Thrift's compact protocol to read the sizes in a Parquet file."""

from typing import Any, TypeAlias

from snowdepth.errors import LimitError

TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT = range(1, 13)
# Fields go by number and type, since Arrow passes over one whose type is not the expected one.
Struct: TypeAlias = dict[tuple[int, int], Any]
# About half a second's reading.
_MAX_VALUES = 1_000_000
_MAX_DEPTH = 12
# Arrow reads a list's items as parquet.thrift types them, whatever the list says they are. Lists
# hold structs, but for these, which are given by the field numbers that lead to them.
_ITEMS: dict[tuple[int, ...], tuple[int, ...]] = {
    (4, 1, 3, 2): (I16, I32),  # encodings
    (4, 1, 3, 3): (BINARY,),  # path_in_schema
    (4, 1, 3, 16, 2): (I64,),  # repetition_level_histogram
    (4, 1, 3, 16, 3): (I64,),  # definition_level_histogram
    (4, 1, 3, 17, 2): (I32,),  # geospatial_types
}


class Thrift:
    """Raises ValueError or IndexError for anything unusual, lest Arrow read it in another way."""

    def __init__(self, data: bytes) -> None:
        self._data, self._values = data, 0
        self.at = 0

    def struct(self, path: tuple[int, ...] = ()) -> Struct:
        fields: Struct = {}
        field = 0
        while byte := self._byte():
            field = field + (byte >> 4) if byte >> 4 else self._signed(16)
            kind = byte & 15
            if (field, kind) in fields or not 0 < field < 2**15:
                raise ValueError("a field is repeated or out of range")
            fields[field, kind] = self._value(kind, (*path, field))
        return fields

    def _value(self, kind: int, path: tuple[int, ...]) -> Any:
        """An integer, a list or a struct; anything else as its bytes."""
        self._values += 1
        if self._values > _MAX_VALUES:
            raise LimitError("The table is in too many row groups or pages. Use larger ones.")
        if len(path) > _MAX_DEPTH:
            raise ValueError("structs are nested too deeply")
        if I16 <= kind <= I64:
            return self._signed(64 if kind == I64 else 32)
        if kind == STRUCT:
            return self.struct(path)
        if kind == LIST:
            count, kind = divmod(self._byte(), 16)
            count = self._unsigned(31) if count == 15 else count
            if count and kind not in _ITEMS.get(path, (STRUCT,)):
                raise ValueError("a list holds the wrong type")
            return [self._value(kind, path) for _ in range(count)]
        if kind not in (TRUE, FALSE, BYTE, DOUBLE, BINARY):
            raise ValueError("a type is not one that Parquet uses")
        length = self._unsigned(31) if kind == BINARY else {BYTE: 1, DOUBLE: 8}.get(kind, 0)
        self.at += length
        return memoryview(self._data)[self.at - length : self.at]

    def _byte(self) -> int:
        self.at += 1
        return self._data[self.at - 1]

    def _unsigned(self, bits: int) -> int:
        number = 0
        for shift in range(0, 70, 7):
            byte = self._byte()
            number |= (byte & 0x7F) << shift
            if byte < 0x80 and not number >> bits:
                return number
        raise ValueError("an integer is too long")

    def _signed(self, bits: int) -> int:
        number = self._unsigned(bits)
        return (number >> 1) ^ -(number & 1)
