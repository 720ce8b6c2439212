import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from snowdepth.cli.main import root
from snowdepth.errors import FeatureError, MissingFeaturesError, TableError
from snowdepth.inference.evaluation import evaluate
from snowdepth.tables.formats import Format, Limits
from snowdepth.tables.read import read_bytes
from tests.fakes import publish_fake

# Amplitude and observed depth. The model gives 1 +- 0.25 m at 0.2, and 5 m, outside, at 4.2.
ROWS = [(0.2, 0.9), (0.2, 1.7), (0.2, ""), (0.2, -1), (4.2, 5), ("", 1), (-1, 1)]


def labelled(rows=ROWS, target="snow_depth"):
    lines = [f"{amplitude},0.85,-8.8,0.8,{depth}\n" for amplitude, depth in rows]
    return "".join([f"amp,cor,phase,inc,{target}\n", *lines]).encode()


def read(body):
    return read_bytes(body, None, Limits())


def test_every_row_is_scored_or_accounted_for(fake):
    result = evaluate(fake, read(labelled()))
    assert (result.scores.rmse, result.scores.bias) == pytest.approx((0.5, -0.3))
    assert (result.scores.rows, result.interval_coverage, result.interval_width) == (2, 0.5, 0.5)
    assert result.statuses == {"ok": 4, "outside": 1, "missing": 1, "invalid": 1}
    assert list(result.dropped.values()) == [1] * 5
    assert result.validation_scores == fake.manifest.scores
    assert evaluate(fake, read(labelled()), extrapolate=True).scores.rows == 3


def test_with_every_row_outside_there_are_no_scores(fake):
    result = evaluate(fake, read(labelled([(4.2, 5)])))
    assert (result.scores, result.interval_coverage, result.dropped) == (None, None, {"outside": 1})


def test_centimetres_are_converted_or_caught(fake):
    rows = [(0.2, 100)] * 6
    assert evaluate(fake, read(labelled(rows, "Depth (cm)"))).scores.rmse == 0
    with pytest.raises(FeatureError, match="centimetres"):
        evaluate(fake, read(labelled(rows)))


@pytest.mark.parametrize("format", [Format.CSV, Format.PARQUET])
def test_a_model_is_never_scored_against_its_own_answers(fake, respond, format):
    assert evaluate(fake, read(respond(labelled(), format))) == evaluate(fake, read(labelled()))
    with pytest.raises(MissingFeaturesError, match="snow_depth"):
        evaluate(fake, read(respond(labelled(target="id"), format)))


def test_no_rows(fake):
    with pytest.raises(TableError, match="no rows"):
        evaluate(fake, read(labelled([])))


def run(table, models, *flags):
    return CliRunner().invoke(root, ["evaluate", str(table), "--models-dir", str(models), *flags])


def test_printed(fake_folder, tmp_path):
    (path := tmp_path / "rows.csv").write_bytes(labelled())
    printed = run(path, fake_folder).stdout
    assert "fake@1, 7 rows: 4 ok" in printed and "covers 50.0%" in printed
    scores = json.loads(run(path, fake_folder, "--json").stdout)["scores"]
    assert scores["rmse"] == pytest.approx(0.5)
    more = json.loads(run(path, fake_folder, "--json", "--extrapolate").stdout)["scores"]
    assert more["rows"] == scores["rows"] + 1


@pytest.mark.parametrize("command", ["predict", "evaluate"])
def test_a_table_for_another_model_is_told_which(tmp_path, command):
    publish_fake(tmp_path / "models")
    publish_fake(tmp_path / "models", "hill", centre={"elevation": 3000.0, "coherence": 0.5})
    (path := tmp_path / "rows.csv").write_bytes(labelled().replace(b"amp", b"dem"))
    flags = ["--model", "fake", "--models-dir", str(tmp_path / "models")]
    said = CliRunner().invoke(root, [command, str(path), *flags]).stderr
    assert "fake cannot answer. Missing amplitude" in said
    assert "Set --model to one that would accept it: hill." in said


def test_scores_on_the_training_table_come_with_a_caution(fake, tmp_path):
    publish_fake(tmp_path / "models")
    rows = pd.DataFrame([fake.example()] * 100).assign(depth=np.linspace(1.1, 0.9, 100))
    for table, cautioned in ((rows, True), (rows[:-1], False), (rows.assign(depth=1), False)):
        table.to_csv(tmp_path / "rows.csv", index=False)
        notes = run(tmp_path / "rows.csv", tmp_path / "models").stderr
        assert ("trained on this table" in notes) == cautioned


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("observed_snow_depth,snow_depth,lower,upper,status,note", "3,1,0,2,ok,a"),
        ("status,snow_depth,upper,lower,observed_snow_depth", "ok,1,2,0,3"),
        ("snow_depth,observed_snow_depth", "1,3"),
        ("observed_snow_depth", "3"),
        ("snow_depth,lower,upper,status,Depth (cm)", "1,0,2,ok,300"),
        ("snow_depth,lower,upper,status,snow_depth", "1,0,2,ok,3"),
    ],
)
def test_observed_depths_are_found_in_answers_that_were_edited(fake, respond, names, cells):
    edited = f"amp,cor,phase,inc,{names}\n0.2,0.85,-8.8,0.8,{cells}\n".encode()
    for body in (edited, respond(edited)):
        assert evaluate(fake, read(body)).scores.bias == -2


def test_answers_that_are_answered_again_do_not_become_observations(fake, respond):
    twice = respond(respond(labelled(target="id")))
    assert b"id,input_snow_depth,input_lower," in twice
    with pytest.raises(MissingFeaturesError, match="snow_depth"):
        evaluate(fake, read(twice))
