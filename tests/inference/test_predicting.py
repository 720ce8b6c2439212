import gzip
import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner

from snowdepth.cli.main import root
from snowdepth.inference.predicting import answer_blocks
from snowdepth.tables.arrow import read as arrow_read
from snowdepth.tables.csv import read as csv_read
from snowdepth.tables.read import read_file, stream_blocks
from snowdepth.tables.values import read_column, read_text
from snowdepth.threads import allowed_cores
from tests.fakes import RADAR

ROWS = 3000
SUFFIXES = ["csv", "csv.gz", "json", "parquet", "arrow"]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(csv_read, "HEAD_BYTES", 2000)
    monkeypatch.setattr(csv_read, "BLOCK_BYTES", 10_000)
    monkeypatch.setattr(arrow_read, "BLOCK_ROWS", 1024)


@pytest.fixture
def predict(fake_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def predict(*arguments, input=None):
        command = ["predict", *arguments, "--models-dir", str(fake_folder)]
        return CliRunner().invoke(root, command, input, catch_exceptions=False)

    return predict


@pytest.fixture
def frame():
    ids = pd.Categorical([f"{row:05}" for row in range(ROWS)])
    return pd.DataFrame({"id": ids, **RADAR, "amplitude": 0.2 + np.arange(ROWS) / 10_000})


def save(frame, path):
    if path.suffix == ".parquet":
        frame.to_parquet(path, row_group_size=700)
    elif path.suffix == ".arrow":
        frame.to_feather(path, chunksize=100)
    elif path.suffix == ".json":
        frame.to_json(path, orient="records")
    else:
        frame.to_csv(path, index=False)


@pytest.mark.parametrize("source", SUFFIXES)
@pytest.mark.parametrize("target", SUFFIXES)
def test_any_format_to_any_other_in_order(predict, frame, tmp_path, source, target):
    save(frame, tmp_path / f"in.{source}")
    result = predict(f"in.{source}", "-o", f"out.{target}")
    assert (result.stdout, result.stderr) == ("", "fake@1, 3,000 rows: 3,000 ok\n")
    if target == "json":
        answer = json.loads((tmp_path / "out.json").read_bytes())
    else:
        read = {"parquet": pd.read_parquet, "arrow": pd.read_feather}.get(target)
        answer = read(f"out.{target}") if read else pd.read_csv(f"out.{target}", dtype={"id": str})
    assert list(answer["id"]) == list(frame.id)
    np.testing.assert_allclose(answer["snow_depth"], frame.amplitude + 0.8)


def test_a_stream_whose_dictionary_changes_becomes_a_file(predict, frame, tmp_path):
    parts = [frame[:1500].assign(id=pd.Categorical([site] * 1500)) for site in "ab"]
    tables = [pa.Table.from_pandas(part) for part in parts]
    with pa.ipc.new_stream(tmp_path / "in.arrows", tables[0].schema) as writer:
        writer.write_table(pa.concat_tables(tables))
    assert predict("in.arrows", "-o", "out.arrow").exit_code == 0
    assert read_text(read_file(tmp_path / "out.arrow"), 0) == ["a"] * 1500 + ["b"] * 1500


class Pipe(io.BytesIO):
    def seekable(self):
        return False


@pytest.mark.parametrize("source", SUFFIXES)
def test_standard_input_equals_the_file(predict, frame, tmp_path, source):
    save(frame, path := tmp_path / f"in.{source}")
    printed = predict(path.name).stdout
    assert printed.count("\n") == ROWS + 1
    assert predict("-", input=Pipe(path.read_bytes())).stdout == printed


def test_reading_stays_a_few_blocks_ahead_of_writing(fake, frame):
    sink, ahead = io.BytesIO(), []

    def blocks():
        for table in stream_blocks(io.BytesIO(pd.concat([frame] * 3).to_csv().encode())):
            ahead.append(table.first_row - sink.getvalue().count(b"\n"))
            yield table

    assert answer_blocks(fake, blocks(), sink).statuses["ok"] == 3 * ROWS
    assert len(ahead) > 20 and max(ahead) < 400 * min(allowed_cores(), 8)


def test_degrees_are_refused_before_any_output(predict, frame, tmp_path):
    save(frame.assign(incidence_angle=45.8), tmp_path / "in.csv")
    for result in (
        predict("in.csv"),
        predict("in.csv", "-o", "out.parquet"),
        predict("-", input=(tmp_path / "in.csv").read_bytes()),
    ):
        assert (result.exit_code, result.stdout) == (1, "")
        assert "looks like degrees" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_a_file_may_start_with_a_block_of_fill_values(predict, frame, tmp_path):
    frame.loc[:999, "amplitude"] = -3.4e38
    save(frame, tmp_path / "in.csv")
    assert "2,000 ok, 1,000 invalid" in predict("in.csv").stderr


def test_a_late_fault_leaves_the_old_output(predict, frame, tmp_path):
    (tmp_path / "out.csv").write_text("mine")
    (tmp_path / "in.csv").write_text(frame.to_csv(index=False) + "1,2,3,4,5,6\n")
    assert "--overwrite" in predict("in.csv", "-o", "out.csv").stderr
    assert "in.csv: Line 3,002 has more" in predict("in.csv", "-o", "out.csv", "--overwrite").stderr
    assert (tmp_path / "out.csv").read_text() == "mine"
    assert len(list(tmp_path.iterdir())) == 2


def test_a_file_can_replace_itself(predict, frame, tmp_path):
    save(frame, tmp_path / "in.csv")
    assert predict("in.csv", "-o", "in.csv", "--overwrite").exit_code == 0
    table = read_file(tmp_path / "in.csv")
    assert (read_text(table, 0, 1), read_column(table, 5)[-1]) == (["00000"], 1.2999)


def test_extrapolate(predict):
    body = "amp,cor,phase,inc\n4.2,0.85,-8.8,0.8\n"
    withheld = predict("-", input=body)
    assert withheld.stdout.endswith(",,,,outside\n") and "--extrapolate" in withheld.stderr
    assert predict("-", "--extrapolate", input=body).stdout.endswith(",5.0,4.75,5.25,outside\n")


def test_messages(predict, frame):
    packed = gzip.compress(frame.to_csv().encode())
    assert "damaged or cut short" in predict("-", input=packed[:-500]).stderr
    assert "Cannot tell a format" in predict("-", "-o", "out.xlsx", input=packed).stderr
    assert "empty" in predict("-", input="").stderr


def test_pandas_is_never_imported(fake_folder, frame, tmp_path):
    frame = frame[:2].assign(time=pd.Timestamp(1, tz="UTC"), tags=[[{"a": 1}], None], n=[1, None])
    for suffix in SUFFIXES:
        save(frame.drop(columns="time") if suffix == "json" else frame, tmp_path / f"in.{suffix}")
    script = f"""
import sys, pathlib, snowdepth
from snowdepth.cli.main import root
from snowdepth.tables import formats, read, warm_up, write
warm_up.warm_up()
model = snowdepth.load(models_dir={str(fake_folder)!r})
for source in {SUFFIXES}:
    for target in {SUFFIXES}:
        flags = ["-o", "out." + target, "--overwrite", "--models-dir", {str(fake_folder)!r}]
        root(["predict", "in." + source, *flags], standalone_mode=False)
    if source != "csv.gz":
        table = read.read_bytes(pathlib.Path("in." + source).read_bytes(), None, formats.Limits())
        for format in formats.Format:
            answers = model.answer(model.read(table))
            write.write_answers(table, write.depths_added(answers, model), format)
assert "pandas" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
