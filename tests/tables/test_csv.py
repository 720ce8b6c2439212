import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snowdepth.errors import FeatureError, LimitError, SnowdepthError, TableError
from snowdepth.tables.csv import read as csv_read
from snowdepth.tables.formats import Format, Limits
from snowdepth.tables.read import read_bytes, read_file
from snowdepth.tables.values import read_column, read_text, read_values

HEADER, ROW = "amplitude,coherence,phase,inc_ang", "0.2,0.85,-8.8,0.8"
CLEAN = f"id,{HEADER}\n007,{ROW}\n008,0.3,0.85,-8.8,0.8\n"
ANSWERED = (
    f"id,{HEADER},snow_depth,lower,upper,status\n"
    f"007,{ROW},1.0,0.75,1.25,ok\n008,0.3,0.85,-8.8,0.8,1.1,0.85,1.35,ok\n"
)
SAVED = {
    "clean": CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank lines": "\n \n" + CLEAN.replace("\n", "\n\n \t\n"),
    "empty rows at the ends": ",,,,\n" + CLEAN + ',,,,\n"","",\n',
    "title": "Amplitude, coherence, and phase; Grand Mesa\nYear,2017,,,\n,,,,\n" + CLEAN,
    "remarks": "# a, b\n# bounds,1,2\n" + CLEAN.replace("\n", "\n# it's 5\", or so\n"),
    "old header in a remark": "# phase,coherence,amplitude,inc_ang,depth\n" + CLEAN,
    "header in a remark": "# Made by savetxt\n# " + CLEAN,
    "sep line": "sep=,\n" + CLEAN,
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators on rows": CLEAN.replace("0.8\n", "0.8, ,\n"),
    "all quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
}


def read(text, limits=None):
    return read_bytes(text.encode(), None, limits or Limits())


def cells(table):
    return [read_text(table, position) for position in range(len(table.names))]


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_as_spreadsheets_save_it(respond, saved):
    assert respond(saved).decode() == ANSWERED


@pytest.mark.parametrize(("separator", "mark"), [(";", ","), (";", "."), ("\t", ","), ("|", ".")])
def test_the_answer_has_the_same_punctuation(respond, separator, mark):
    punctuation = str.maketrans({",": separator, ".": mark})
    assert respond(CLEAN.translate(punctuation)).decode() == ANSWERED.translate(punctuation)


def test_decimal_commas_in_quotes(respond):
    assert respond(f'{HEADER}\n"0,2","0,85","-8,8","0,8"\n').endswith(b'"0,75","1,25",ok\n')


def test_padding_and_an_index_column(respond):
    answer = respond(
        f', {HEADER.replace(",", " , ")}, "site"\n0, 0.2 , "0.85", -8.8, 0.8, "a, b"\n'
    )
    assert answer.decode().splitlines() == [
        f",{HEADER},site,snow_depth,lower,upper,status",
        '0, 0.2 , 0.85, -8.8, 0.8," a, b",1.0,0.75,1.25,ok',
    ]


def test_a_header_of_unknown_names_under_a_title():
    table = read('My survey\nSite;Mesa\n\n"a, mean";"b\n(m)";c;\n1,5;2;3;x\n')
    assert (table.names, table.dialect[:2]) == (("a, mean", "b\n(m)", "c", ""), (";", ","))


def test_no_row_moves(respond):
    body = f"{HEADER}\n,,,\n0.2,0.85\n#N/A,0.85,-8.8,0.8\n0.2,high,-8.8,0.8\n{ROW}\n"
    statuses = json.loads(respond(body, Format.JSON))["status"]
    assert statuses == ["missing", "missing", "missing", "invalid", "ok"]


@pytest.mark.parametrize(
    "first", [f"# 1,{ROW}", f"# 1, {ROW.replace(',', ', ')}", f'# 1,{ROW},"wind\ncrust"']
)
def test_an_id_may_start_as_a_remark_does(respond, first):
    answer = json.loads(respond(f"id,{HEADER},note,crew\n{first}\n# 2,{ROW},x,y\n", Format.JSON))
    assert (answer["id"], answer["snow_depth"]) == (["# 1", "# 2"], [1, 1])


def test_prose_with_commas_may_span_lines_and_rows_may_end_in_a_separator(respond):
    note = "wind, sun, rain, hail,\nsleet, and 3 cm"
    assert json.loads(respond(f'{HEADER},note\n{ROW},"{note}"\n', Format.JSON))["note"] == [note]
    assert json.loads(respond(f"id,{HEADER}\n1,{ROW},\n2,{ROW},\n", Format.JSON))["id"] == [
        "1",
        "2",
    ]


def test_a_header_alone_has_an_empty_answer(respond):
    assert respond(HEADER) == respond(HEADER + "\n") == ANSWERED.encode()[3:].split(b"007")[0]


def test_formulas_stay_text(respond):
    given = ["=1+1", "@SUM(A1)", "+A1", "-2+3", " =1", "-e1", "-1.5", "+1e-3", "a=b"]
    body = f"=id,{HEADER}\n" + "".join(f"{cell},{ROW}\n" for cell in given)
    returned = [row[0] for row in csv.reader(io.StringIO(respond(body).decode()))]
    assert returned == ["'=id", *(f"'{cell}" for cell in given[:6]), *given[6:]]
    assert json.loads(respond(body, Format.JSON))["=id"] == given


def test_a_byte_order_mark_comes_back(respond):
    assert respond("\ufeff" + CLEAN).decode() == "\ufeff" + ANSWERED
    assert respond(f"\ufeffid,{HEADER}\nSüd,{ROW}\n").startswith("\ufeffid,".encode())


def test_names_that_clash(respond):
    answer = respond(f"Snow Depth,status,input_status,lower,{HEADER}\n1,a,b,c,{ROW}\n").decode()
    assert answer.startswith(
        f"observed_snow_depth,input_status_2,input_status,input_lower,{HEADER}"
    )


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (f'{HEADER}\n{ROW}\n"1,234",0.85,-8.8,0.8\n', "'1,234' in row 2 of 'amplitude' could mean"),
        ("amp;cor;phase;inc\n1.234;0,85;-8,8;0,8\n", "1234 or 1,234"),
        ("amp;cor;phase;inc\n1,234;1;1;1\n", "1234 or 1.234"),
        (f"{HEADER}\r\n{ROW}\r\n0,2,0,85,-8,8,0,8\r\n", "Line 3 has more cells"),
        (f'id,{HEADER}\n"a,{ROW}\nb,{ROW}\n', "Line 2 opens a quote"),
        (f'id,{HEADER}\n"a,{ROW}\n"b",{ROW}\n', "Line 2 opens a quote"),
        (f"{ROW}\n{ROW}\n", "no header"),
        (f'{HEADER}\n"1",{ROW}\n', "col.names=NA"),
        (f"# {HEADER}\n{ROW}\n".replace(",", " "), "separated by spaces"),
        ('"amp" "cor" "phase" "inc"\n"1" 0.2 0.85 -8.8 0.8\n', "separated by spaces"),
        (f"{HEADER},id{ROW},1{ROW},2", "--data-binary"),
        ("amplitude=0.2&coherence=0.85", "neither a table nor JSON"),
        (f"id,{HEADER}\nSüd,{ROW}\n".encode("cp1252"), "not UTF-8"),
        (f"Höhe,{HEADER}\n1,{ROW}\n".encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        (CLEAN.encode("utf-16-le"), "not UTF-8"),
        (b"PK\x03\x04\x14\x00", "workbook is damaged"),
        (b"II*\0\x08\0\0\0", "TIFF raster"),
        (b"\x89HDF\r\n\x1a\n", "HDF5"),
        (b"SQLite format 3\0", "GeoPackage"),
        ("<OGRVRTDataSource>,a\n".join(['<?xml version="1.0"?>', ""]), "XML"),
        ('{"amp": 1}'.encode("utf-16"), "JSON is not UTF-8"),
        (f'{HEADER},note\n{ROW},"\n{ROW},"\n', "Line 2 has a stray quote"),
        (f'note,{HEADER}\n"a,{ROW}\n12",{ROW}\n', "Line 2 has a stray quote"),
        ('"amp","cor","inc","phase","note"\n"1",0.2,0.8,0.8,-8,\n"2",0.2,0.8,0.8,-8,\n', "R's row"),
        (f"id,{HEADER},note\n1,a,{ROW},\n2,b,{ROW},\n", "R's row names"),
        (f"{HEADER},note\nnorth,{ROW},\nsouth,{ROW},\n", "R's row names"),
        (b"", "empty"),
    ],
)
def test_faults_are_named(respond, body, message):
    with pytest.raises(TableError, match=message):
        respond(body)


def test_a_lone_dash_is_no_formula(respond):
    rows = respond(f"note,{HEADER}\n-,{ROW}\n-A1,{ROW}\n").splitlines()[1:]
    assert [row.split(b",")[0] for row in rows] == [b"-", b"'-A1"]


def test_a_feature_given_twice(respond):
    with pytest.raises(FeatureError, match="amplitude is given twice"):
        respond(f"{HEADER},amplitude\n{ROW},0.3\n")


@pytest.mark.parametrize(
    ("body", "limits", "message"),
    [
        (CLEAN, Limits(max_rows=1), "1 rows"),
        (CLEAN, Limits(max_columns=4), "4 columns"),
        ("a," * 900 + "a\n" + "1\n" * 50_000, Limits(), "leave nearly all of them out"),
        ("a," * 300_000 + "a\n1\n", Limits(), "1,000 columns"),
    ],
    ids=range(4),
)
def test_limits(body, limits, message):
    with pytest.raises(LimitError, match=message):
        read(body, limits)


@given(
    st.lists(st.lists(st.text('a1 ,;"\n\ré', max_size=4), min_size=3, max_size=3), max_size=30),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(64, 90),
)
def test_blocks_may_end_anywhere(rows, line_end, block_bytes):
    rows = [*rows, ["z"] * 3]
    text = io.StringIO()
    csv.writer(text, lineterminator=line_end, quoting=csv.QUOTE_ALL).writerows(rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(csv_read, "HEAD_BYTES", 15)
        patch.setattr(csv_read, "BLOCK_BYTES", block_bytes)
        table = read("amp,cor,phase\n" + text.getvalue())
    read_back = [list(row) for row in zip(*cells(table), strict=True)]
    for mine, theirs in zip(read_back, rows, strict=True):
        assert mine == theirs or not "".join(mine + theirs).strip(' ,"')


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0")), min_size=1))
def test_any_text_survives_the_writer(respond, notes):
    notes = ["x" + note for note in notes]
    body = [{"amp": 0.2, "cor": 0.85, "phase": -8.8, "inc": 0.8, "note": note} for note in notes]
    answer = respond(json.dumps(body), Format.CSV).decode()
    assert [row["note"] for row in csv.DictReader(io.StringIO(answer, newline=""))] == notes


@given(st.lists(st.text('a1.,;\t"#\n\r é', max_size=30), min_size=20, max_size=20))
def test_noise_is_a_consistent_table_or_a_message(bodies):
    for body in [*bodies, *(f"amp,cor\n{body}" for body in bodies)]:
        try:
            table = read(body)
        except SnowdepthError:
            continue
        assert [len(column) for column in cells(table)] == [table.rows] * len(table.names)


def test_the_published_tables(real_data):
    path = real_data("insar_snowdepth.csv")
    table = read_file(path)
    read = [read_column(table, position) for position in range(6)]
    np.testing.assert_array_equal(read, np.loadtxt(path, delimiter=",", skiprows=1).T)
    probes = read_file(real_data("lidar/SnowEx2020_SnowDepths_COGM_alldepths_v01.csv"))
    assert (probes.rows, len(probes.names)) == (37_921, 13)
    assert 0.5 < read_values(probes, ("snow_depth",)).mean() < 1.5


def test_a_header_that_was_seen_before_does_not_settle_the_rows_below_it():
    for row, mark in [("0.2;0.85", "."), ("0,2;0,85", ","), ("0.2;0.85", ".")]:
        assert read(f"amp;cor\n{row}\n").dialect.decimal_mark == mark
    assert read("amp,cor\n1,2\n").names == ("amp", "cor")
    assert read("amp,cor\namp,cor,phase\n1,2,3\n").names == ("amp", "cor", "phase")
