"""Arrow IPC and Parquet."""

import datetime
import decimal
import json
import math

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from snowdepth.errors import LimitError, SnowdepthError, TableError
from snowdepth.tables.formats import Format, Limits
from snowdepth.tables.read import read_bytes, read_file
from snowdepth.tables.values import read_column, read_text, read_values
from snowdepth.tables.write import media_type, write_file
from tests.fakes import RADAR

SMALL = Limits(max_rows=50_000, max_bytes=4_000_000)
LONG_TEXT = pa.array(["x" * 100_000])
ZEROS = pa.array(np.zeros(10_000, np.int32))


def ipc(table, new=pa.ipc.new_stream, chunk=None, **options):
    sink = pa.BufferOutputStream()
    with new(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, chunk)
    return sink.getvalue().to_pybytes()


def ipc_file(table, **options):
    return ipc(table, pa.ipc.new_file, **options)


def pq(table, **options):
    sink = pa.BufferOutputStream()
    parquet.write_table(table, sink, **options)
    return sink.getvalue().to_pybytes()


def opened(body):
    if body.startswith(b"PAR1"):
        return parquet.read_table(pa.BufferReader(body))
    return (pa.ipc.open_file if body.startswith(b"ARROW1") else pa.ipc.open_stream)(body).read_all()


def radar(rows=2, **extra):
    return pa.table({name: [value] * rows for name, value in RADAR.items()} | extra)


EXTRAS = {
    "text": (pa.array(['0"07', None]), ['0"07', None]),
    "view": (pa.array(["a" * 20, None], pa.string_view()), ["a" * 20, None]),
    "long": (pa.array([2**63 + 1, None], pa.uint64()), [2**63 + 1, None]),
    "single": (pa.array([0.1, math.nan], pa.float32()), [0.1, None]),
    "flag": (pa.array([True, None]), [True, None]),
    "nothing": (pa.nulls(2), [None, None]),
    "money": (pa.array([decimal.Decimal("1.50"), None]), [1.5, None]),
    "day": (pa.array([datetime.date(2020, 2, 1), None]), ["2020-02-01", None]),
    "time": (pa.array([0, None], pa.timestamp("ms", "UTC")), ["1970-01-01 00:00:00.000Z", None]),
    "bytes": (pa.array([b"\xff\x01", None]), ["ff01", None]),
    "coded": (pa.array(["a", None]).dictionary_encode(), ["a", None]),
    "list": (pa.array([None, [1, None]]), [None, [1, None]]),
    "struct": (pa.array([{"a": ["x"], "b": 1.5}, None]), [{"a": ["x"], "b": 1.5}, None]),
    "map": (
        pa.array([[("k", 1)], None], pa.map_(pa.string(), pa.int8())),
        [[{"key": "k", "value": 1}], None],
    ),
    "uuid": (pa.array([b"\xff" * 16, None], pa.uuid()), ["ff" * 16, None]),
}
RICH = radar(**{name: array for name, (array, _) in EXTRAS.items()})


@pytest.mark.parametrize("encode", [ipc, ipc_file, pq])
def test_answered_in_kind_with_every_column_unchanged(respond, encode):
    body = encode(RICH.drop_columns("single"))
    answer = respond(body)
    assert answer[:4] == body[:4]
    assert opened(answer).select(opened(body).column_names).equals(opened(body))
    assert opened(answer).select(
        range(len(RICH.columns) - 1, len(RICH.columns) + 3)
    ).to_pylist() == ([{"snow_depth": 1.0, "lower": 0.75, "upper": 1.25, "status": "ok"}] * 2)
    assert opened(respond(encode(RICH.slice(0, 0)))).shape == (0, RICH.num_columns + 4)


def test_the_media_type_tells_a_file_from_a_stream():
    tables = [read_bytes(encode(radar()), None, SMALL) for encode in (ipc, ipc_file)]
    assert [media_type(table, Format.ARROW).split(".")[-1] for table in tables] == [
        "stream",
        "file",
    ]


def test_any_type_can_be_answered_in_any_format(respond):
    table = RICH.append_column("runs", pa.RunEndEncodedArray.from_arrays([2], ["r"]))
    answer = json.loads(respond(ipc(table), Format.JSON))
    assert {name: answer[name] for name in EXTRAS} == {k: v[1] for k, v in EXTRAS.items()}
    as_csv = read_bytes(respond(ipc(table), Format.CSV), None, SMALL)
    assert read_text(as_csv, as_csv.names.index("list")) == ["", "[1,null]"]
    assert opened(respond(ipc(table), Format.PARQUET))["runs"].to_pylist() == answer["runs"]


def test_categories_as_polars_writes_them(respond):
    coded = pa.DictionaryArray.from_arrays([0, 0], pa.array(["a"], pa.string_view()))
    answer = opened(respond(ipc(radar(site=coded)), Format.PARQUET))
    assert answer["site"].to_pylist() == ["a", "a"]


def test_text_formats_gain_types(respond):
    csv = "id,amp,cor,phase,inc,snow_depth\n007,0.2,0.85,-8.8,0.8,0.9\n008,,0.85,-8.8,0.8,\n"
    rows = opened(respond(csv, Format.PARQUET)).to_pydict()
    assert (rows["id"], rows["amp"]) == (["007", "008"], [0.2, None])
    assert (rows["observed_snow_depth"], rows["snow_depth"]) == ([0.9, None], [1.0, None])
    extras = [{"n": 1, "x": 1, "b": True, "big": 10**25}, {"n": None, "x": 0.5, "b": None}]
    rows = opened(respond(json.dumps([RADAR | each for each in extras]), Format.ARROW)).to_pydict()
    assert [rows[name][0] for name in ("n", "x", "b", "big")] == [1, 1.0, True, str(10**25)]


def test_a_pandas_index_survives(respond):
    frame = pd.DataFrame([RADAR], index=pd.Index(["a"], name="site"))
    assert opened(respond(frame.to_parquet())).to_pandas().loc["a", "snow_depth"] == 1.0


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (pa.array([2, None, -9999], pa.int16()), [2, math.nan, math.nan]),
        (pa.array(np.array([0.5], np.float16)), [0.5]),
        (pa.array([decimal.Decimal("1.234")]), [1.234]),
        (pa.array(["2", None, "x"]).dictionary_encode(), [2, math.nan, math.inf]),
        (pa.array([True, None]), [math.inf, math.nan]),
        (pa.array([[1.0], None]), [math.inf, math.nan]),
        (pa.nulls(1), [math.nan]),
        (pa.RunEndEncodedArray.from_arrays([2, 3], [1.5, None]), [1.5, 1.5, math.nan]),
    ],
)
def test_cells(array, expected):
    table = read_bytes(ipc(pa.table({"a": array}), chunk=2), None, SMALL)
    np.testing.assert_equal(read_values(table, ("a",))[0], expected)


def repeated_views():
    _, view, data = LONG_TEXT.cast(pa.string_view()).buffers()
    views = pa.py_buffer(view.to_pybytes()[:16] * 10_000)
    return pa.Array.from_buffers(pa.string_view(), 10_000, [None, views, data])


def one(array):
    return pa.table({"a": array})


CODED = pa.DictionaryArray.from_arrays(ZEROS, LONG_TEXT)
BOMBS = {
    "rows": lambda: ipc(one(pa.nulls(10**6))),
    "zstd": lambda: ipc(one(["x" * 10**7]), compression="zstd"),
    "lz4 file": lambda: ipc_file(one(["x" * 10**7]), compression="lz4"),
    "compressed dictionary": lambda: ipc_file(
        one(pa.array(["x" * 10**7]).dictionary_encode()), compression="zstd"
    ),
    "dictionary": lambda: ipc(one(CODED)),
    "dictionary in a list": lambda: ipc(one(pa.ListArray.from_arrays([0, 10_000], CODED))),
    "runs": lambda: ipc(one(pa.RunEndEncodedArray.from_arrays([10_000], LONG_TEXT))),
    "views": lambda: ipc(one(repeated_views())),
    "list views": lambda: ipc(one(pa.ListViewArray.from_arrays(ZEROS, [1] * 10_000, LONG_TEXT))),
    "nulls in a list": lambda: ipc(one(pa.ListArray.from_arrays([0, 10**6], pa.nulls(10**6)))),
    "field names": lambda: ipc(one(pa.StructArray.from_arrays([ZEROS], ["x" * 100_000]))),
    "batches": lambda: ipc(one(np.zeros(10_100)), chunk=1),
    "name": lambda: ipc(pa.table({"x" * 1001: [1]})),
    "columns": lambda: ipc(pa.table({str(n): [1] for n in range(1001)})),
    "depth": lambda: ipc(one([json.loads("[" * 40 + "]" * 40)])),
    "parquet rows": lambda: pq(one(np.zeros(60_000))),
    "parquet page": lambda: pq(one(["x" * 10**7]), compression="zstd"),
    "parquet dictionary": lambda: pq(one(CODED), store_schema=False),
    "parquet dictionary in a list": lambda: pq(
        one(pa.ListArray.from_arrays([0, 10_000], CODED)), store_schema=False
    ),
    "parquet list": lambda: pq(one(pa.ListArray.from_arrays([0, 10**6], np.zeros(10**6)))),
    "parquet prefixes": lambda: pq(
        one(["x" * 5000] * 2000), use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"
    ),
    "parquet JSON": lambda: pq(one(pa.array(["1" * 5000] * 2000, pa.json_()))),
    "parquet views": lambda: pq(one(pa.array(["1" * 5000] * 2000, pa.string_view()))),
    "parquet fixed lists": lambda: pq(one(pa.nulls(1000, pa.list_(pa.int8(), 10_000)))),
    "parquet width": lambda: pq(one(pa.nulls(1000, pa.binary(10_000)))),
}


@pytest.mark.parametrize("make", BOMBS.values(), ids=BOMBS)
def test_bombs_are_refused_before_they_expand(make):
    body, before = make(), pa.default_memory_pool()
    pa.set_memory_pool(pool := _pool(before))
    try:
        with pytest.raises(LimitError):
            read_bytes(body, None, SMALL)
    finally:
        pa.set_memory_pool(before)
    assert pool.max_memory() < SMALL.max_bytes


# Kept for good, since buffers may outlive a test and must not outlive their pool.
_POOLS = []


def _pool(parent):
    _POOLS.append(pa.proxy_memory_pool(parent))
    return _POOLS[-1]


def test_fields_that_share_one_long_name():
    names = ["x" * 100_000, *(f"name{n:04}" for n in range(500))]
    body = bytearray(ipc(one(pa.StructArray.from_arrays([[1]] * len(names), names))))
    # Point the offset of every short name at the long one, which lies after them all.
    words = np.frombuffer(body, "<u4")
    places = 4 * np.arange(len(words))
    targets = [body.index(name.encode()) - 4 for name in names]
    pointers = np.isin(places + words, targets[1:]) & (words > 0) & (words < 40) & (words != 8)
    words[pointers] = targets[0] - places[pointers]
    with pytest.raises(LimitError, match="schema is over"):
        read_bytes(bytes(body), None, Limits())


def test_a_footer_that_understates_a_page_is_not_believed():
    body = pq(one(["x" * 10**7]), compression="zstd", use_dictionary=False, write_statistics=False)
    size = parquet.read_metadata(pa.BufferReader(body)).row_group(0).total_byte_size
    true, false = (
        bytes((2 * n >> s & 127) | 128 * (s < 21) for s in (0, 7, 14, 21)) for n in (size, 9)
    )
    forged = body.replace(true, false)
    assert parquet.read_metadata(pa.BufferReader(forged)).row_group(0).total_byte_size == 9
    with pytest.raises(LimitError):
        read_bytes(forged, None, SMALL)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"data_page_version": "2.0", "write_page_checksum": True, "row_group_size": 7000},
        {"use_dictionary": False, "column_encoding": {"a": "DELTA_BYTE_ARRAY"}},
    ],
)
def test_honest_text_is_not_taken_for_a_bomb(options):
    ids = [f"id{n}" for n in range(20_000)]
    assert read_text(read_bytes(pq(one(ids), **options), None, SMALL), 0) == ids


def test_buffers_are_validated():
    body = ipc(one(["abc", "de"]))
    offsets = np.array([0, 3, 5], np.int32).tobytes()
    with pytest.raises(TableError, match="offset"):
        read_bytes(body.replace(offsets, np.array([0, 999, 5], np.int32).tobytes()), None, SMALL)


def test_the_view_behind_a_null_is_validated_too():
    views = pa.py_buffer(np.array([-(2**30), 0, 0, 0], np.int32))
    array = pa.Array.from_buffers(pa.string_view(), 1, [pa.py_buffer(b"\0"), views])
    with pytest.raises(TableError, match="negative"):
        read_bytes(ipc(one(array)), None, SMALL)


@pytest.mark.parametrize("encode", [ipc, ipc_file, pq])
def test_damage_gives_a_message_or_an_answer(respond, encode):
    sound, random, refused = encode(RICH), np.random.default_rng(0), 0
    for _ in range(150):
        body = bytearray(sound)
        body[random.integers(len(body))] = random.integers(256)
        try:
            json.loads(respond(bytes(body), Format.JSON))
        except SnowdepthError:
            refused += 1
    assert refused > 10
    with pytest.raises(TableError):
        respond(sound[: len(sound) // 2])


def test_no_byte_of_a_parquet_footer_can_end_the_process():
    sound, refused = pq(one([[1], None]), store_schema=False), 0
    for at in range(len(sound) - 8 - int.from_bytes(sound[-8:-4], "little"), len(sound)):
        for bit in (2, 16):
            try:
                read_bytes(sound[:at] + bytes([sound[at] ^ bit]) + sound[at + 1 :], None, SMALL)
            except SnowdepthError:
                refused += 1
    assert refused > 50


def test_a_declared_format_must_be_true():
    with pytest.raises(TableError, match="said to be Parquet"):
        read_bytes(b"a,b\n1,2\n", Format.PARQUET, SMALL)


@pytest.mark.parametrize("suffix", ["csv", "CSV.gz", "tsv", "json", "parquet", "arrow", "arrows"])
def test_a_written_file_reads_back(tmp_path, suffix):
    columns = {"x": np.array([1 / 3, np.nan]), "n": np.arange(2), "s": np.array(["a,b", "007"])}
    write_file(tmp_path / f"t.{suffix}", columns)
    table = read_file(tmp_path / f"t.{suffix}")
    assert (table.names, read_text(table, 2)) == (("x", "n", "s"), ["a,b", "007"])
    np.testing.assert_equal(
        [read_column(table, 0), read_column(table, 1)], [[1 / 3, np.nan], [0, 1]]
    )


@pytest.mark.parametrize("index", [pd.RangeIndex(100, 106, 2), pd.Index(["a", "b", "c"])])
@pytest.mark.parametrize("name", ["pit", "status"])
def test_the_ids_in_a_pandas_index_come_back(respond, index, name):
    frame = pd.DataFrame(RADAR | {"snow_depth": pd.array([1, 2, None])}, index.rename(name))
    returned = name.replace("status", "input_status")
    assert json.loads(respond(frame.to_parquet(), Format.JSON))[returned] == list(index)
    answered = opened(respond(frame.to_parquet())).to_pandas()
    assert (answered.index.name, list(answered.index)) == (returned, list(index))
    assert (answered.snow_depth.dtype, answered.observed_snow_depth.dtype) == ("float64", "Int64")


@pytest.mark.parametrize("save", [pq, ipc_file])
def test_a_range_of_ids_runs_on_from_block_to_block(tmp_path, save):
    ids = pd.RangeIndex(7, 200_007, name="pit")
    table = pa.Table.from_pandas(pd.DataFrame({"amp": 0.2}, ids))
    (path := tmp_path / "rows").write_bytes(save(table))
    assert np.array_equal(read_column(read_file(path), 1), ids)
    path.write_bytes(save(table.slice(5)))
    assert read_file(path).names == ("amp",)


@pytest.mark.parametrize("open_writer", [pa.ipc.new_stream, pa.ipc.new_file, parquet.ParquetWriter])
def test_tables_joined_end_to_end_lose_no_rows_in_silence(tmp_path, open_writer):
    table, sink = pa.table({"amp": [0.2]}), pa.BufferOutputStream()
    with open_writer(sink, table.schema) as writer:
        writer.write_table(table)
    (tmp_path / "two").write_bytes(body := 2 * sink.getvalue().to_pybytes())
    with pytest.raises(TableError, match="one writer"):
        read_bytes(body, None, Limits())
    with pytest.raises(TableError, match="one writer"):
        read_file(tmp_path / "two")
