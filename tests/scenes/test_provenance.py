import pytest

from snowdepth.features.provenance import Provenance
from snowdepth.tables.provenance import table_provenance
from snowdepth.tables.read import read_file
from snowdepth.tables.table import Table

PAIR = Provenance(
    grid_spacing=5.4,
    sensor="UAVSAR",
    wavelength=0.2384,
    polarization="HH",
    dates=("2020-02-01T02:13:16", "2020-02-12T16:47:20"),
)


@pytest.mark.parametrize(
    ("model", "differs"),
    [
        (PAIR, False),
        (Provenance(), False),
        (Provenance(sensor="uavsar", dates=("2020-02",), wavelength=0.238403545), False),
        (Provenance(dates=("2020-02-01", "2020-02-12"), grid_spacing=80), False),
        (Provenance(sensor="UAVSAR", dates=("2017-02",)), True),
        (Provenance(dates=("2020-02-01", "2020-02-19")), True),
        (Provenance(dates=("2020-02-12", "2020-02-01")), True),
        (Provenance(dates=("2020-02-01T03:00:00", "2020-02-12T17:30:00")), True),
        (Provenance(sensor="NISAR"), True),
        (Provenance(polarization="VV"), True),
        (Provenance(wavelength=0.0555), True),
    ],
)
def test_known_to_differ(model, differs):
    assert PAIR.differs_from(model) == differs
    assert not Provenance().differs_from(model)


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(
        "depth;Scene Grid Spacing;scene_simulated;scene_sensor\n1,5;5,4;TRUE;UAVSAR\n2,5;;;\n"
    )
    assert table_provenance(read_file(path)) == Provenance(
        grid_spacing=5.4, simulated=True, sensor="UAVSAR"
    )


def test_joined_tables_claim_only_what_they_share():
    other = PAIR.model_copy(update={"grid_spacing": 80, "dates": ("2021-01-01", "2021-01-13")})
    labels = PAIR.labels()
    joined = table_provenance(
        Table(tuple(labels), [[labels[k], other.labels()[k]] for k in labels], 2)
    )
    assert (joined.sensor, joined.grid_spacing) == ("UAVSAR", None)
    assert not PAIR.differs_from(joined)
    assert Provenance(dates=("2022-01-01", "2022-01-13")).differs_from(joined)


def test_any_other_table_has_none():
    assert (
        table_provenance(Table(("depth", "scene_grid_spacing"), [[1], ["inf"]], 1)) == Provenance()
    )
