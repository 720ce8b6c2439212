import io

import numpy as np
import pandas as pd
import pytest

import snowdepth
from snowdepth.inference.applicability import export_applicability
from snowdepth.inference.predicting import answer_blocks
from snowdepth.tables.dataframes import frame_table
from snowdepth.tables.output_columns import without_answers
from snowdepth.tables.read import stream_blocks
from tests.fakes import RADAR, publish_fake


def rows(*changes):
    return pd.DataFrame([RADAR | change for change in changes])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({}, ""),
        (
            {"unwrapped_phase": 21.2},
            "unwrapped_phase is 21.2 rad, beyond its training range of -8.9 to -8.7 rad.",
        ),
        ({"coherence": None}, "coherence is missing"),
        ({"coherence": 1.5}, "coherence must be 0 to 1, not 1.5."),
        ({"scene_dates": "2021-01-01/2021-01-08"}, "It is from another pair than the model's"),
    ],
)
def test_a_row_names_the_rule_that_it_broke(fake, change, reason):
    answers = fake.predict(rows({"amplitude": 0.25}, change), explain=True)
    assert answers.reason[0] == "" and answers.effect_amplitude[0] == 0.05
    assert answers.reason[1].startswith(reason) and bool(answers.reason[1]) == bool(reason)
    assert answers.iloc[1, 5:].isna().all() == bool(reason)


def test_an_extrapolated_row_has_both_its_reason_and_its_effects(fake):
    answer = fake.predict(rows({"amplitude": 5.2}), explain=True, extrapolate=True).iloc[0]
    assert answer.reason.startswith("amplitude is 5.2, beyond")
    assert (answer.effect_amplitude, answer.typical_depth, answer.snow_depth) == (5, 1, 6)


def test_values_within_their_ranges_are_rare_or_a_new_combination(tmp_path):
    prototypes = np.array([[-0.05, -0.05, 0, 0], [0.05, 0.05, 0, 0]])
    area = export_applicability(np.array([*RADAR.values()]), np.ones(4), prototypes, 0.03)
    publish_fake(tmp_path, export=area)
    frame = rows(
        {"amplitude": 0.14, "coherence": 0.9},
        {"amplitude": 0.25, "coherence": 0.9, "incidence_angle": 0.88},
    )
    crossed, rare = snowdepth.load("fake", tmp_path).predict(frame, explain=True).reason
    assert "only the combination is new" in crossed and "coherence is 0.9" in crossed
    assert rare.startswith("incidence_angle is 0.88 rad, which is rare")


def test_a_table_says_unasked_what_caused_most_of_it(fake):
    def withheld(frame, **options):
        blocks = stream_blocks(io.BytesIO(frame.to_csv(index=False).encode()))
        return answer_blocks(fake, blocks, io.BytesIO(), **options).withheld

    frame = rows({}, *[{"unwrapped_phase": 21}] * 6, *[{"coherence": None}] * 3, {"amplitude": 4})
    assert withheld(frame).startswith(
        "No depth for 10 of 11 rows: unwrapped_phase is beyond its training range of -8.9 to -8.7 "
        "rad (60% of them); coherence is missing (30% of them). Each interferogram's phase"
    )
    assert "3 of 11 rows: coherence is missing. Fill" in withheld(frame, extrapolate=True)
    assert withheld(frame[:1]) == ""


def test_an_explained_table_can_be_answered_again_or_trained_on(cli, fake, fake_folder):
    text = rows({}, {"amplitude": 5}).to_csv(index=False)
    done = cli("predict", "-", "--explain", "--models-dir", fake_folder, "-m", "fake", input=text)
    assert "No depth for 1 of 2 rows: amplitude is" in done.stderr
    assert "--extrapolate gives" in done.stderr
    explained = pd.read_csv(io.StringIO(done.stdout))
    assert [*explained][8:] == ["reason", *(f"effect_{name}" for name in RADAR), "typical_depth"]
    assert [*fake.predict(explained).status] == ["ok", "outside"]
    assert without_answers(frame_table(explained)).names == tuple(RADAR)
