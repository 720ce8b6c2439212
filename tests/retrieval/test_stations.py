import numpy as np
import pandas as pd
import pytest

from snowdepth import SnowdepthError
from snowdepth.retrieval.stations import read_stations

START, END = np.array(["2021-02-03T18:10", "2021-02-10T19:40"], "datetime64[s]")
LIST = (
    'Name,ID,Latitude,Longitude\nMesa Lakes,"622\t",39.058,-108.058\nPark,"682\t",39.046,-107.874\n'
)
SWE = "Snow Water Equivalent (in) Start of Day Values"
FORMS = {
    "plain": "station,date,longitude,latitude,swe\n622,2021-02-03,-108.058,39.058,0.254\n"
    "622,2021-02-10,-108.058,39.058,0.2667\n",
    "millimetres": "Station;Date;SWE (mm)\n622;03.02.2021;254,0\n622;10.02.2021;266,7\n"
    "622;13.02.2021;0",
    "NRCS": f"# Mesa Lakes (622)\n# Colorado\nDate,Station Id,{SWE}\n2021-02-03,622,10.0\n"
    "2021-02-04,622,\n2021-02-10,622,10.5\n2021-02-11,622,11\n",
    "NRCS, a column a station": f"Date,Mesa Lakes (622) {SWE},Park (682) {SWE}\n"
    "2021-02-03,10,4\n2021-02-10,10.5,5\n",
    "metloom": "datetime,site,geometry,SWE,SWE_units\n"
    + "".join(
        f"2021-02-{day:02} 08:00:00+00:00,622:CO:SNTL,POINT Z (-108.058 39.058 10000),{swe},in\n"
        for day, swe in ((2, 9), (3, 10), (4, 10.2), (10, 10.5), (11, 12))
    ),
}


@pytest.fixture
def read(tmp_path):
    def read(*texts):
        for number, text in enumerate(texts):
            (tmp_path / f"{number}.csv").write_text(text)
        return read_stations(tmp_path / f"{number}.csv" for number in range(len(texts)))

    return read


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_station(read, text):
    for station in (read(text, LIST)[0], read(LIST, text)[0]):
        assert (station.name, station.longitude, station.latitude) == ("622", -108.058, 39.058)
        assert station.between(START, END) == pytest.approx((0.0127, 0))


def test_real_downloads(real_data):
    folder = real_data("stations")
    files = [folder / name for name in ("312_ID_SNTL.csv", "mesa_snotel.csv", "snotel-list.csv")]
    banner, mesa = read_stations(files)
    assert banner.between(START, END)[0] == pytest.approx(0.0127)
    assert mesa.swe_at(np.datetime64("2020-01-01T15:00:00")) == pytest.approx(5.8 * 0.0254)
    assert (round(mesa.latitude, 1), round(mesa.longitude, 1)) == (39.1, -108.1)
    (indexed,) = read_stations([pd.read_csv(files[0], index_col=["datetime", "site"])])
    assert indexed.between(START, END) == banner.between(START, END)


def test_a_reading_must_be_near_each_pass(read):
    (station,) = read(FORMS["plain"])
    assert np.isnan(station.between(START, END + np.timedelta64(2, "D"))).all()
    assert station.between(START, END + np.timedelta64(1, "D"))[0] == pytest.approx(0.0127)


@pytest.mark.parametrize(
    ("millimetres", "loss"),
    [
        ([100, 100, 160, 101, 102, 103, 104, 105], 0),
        ([100, 130, 130, 130, 110, 110, 110, 120], 0.02),
    ],
    ids=["a spike", "melt between two storms"],
)
def test_the_loss_on_the_way(read, millimetres, loss):
    rows = "".join(f"a,2021-02-{day:02},{swe}\n" for day, swe in enumerate(millimetres, 3))
    assert read("station,date,swe_mm\n" + rows)[0].between(START, END)[1] == pytest.approx(loss)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("station,date,swe\na,2021-02-03,254\n", "swe_mm"),
        ("station,date,swe\na,2021-02-03,0.2\na,2021-02-03,0.3\n", "two different readings"),
        ("date,lon,lat,swe\n2021-02-03,-108,39,0.2\n2021-02-04,-107,39,0.3\n", "two places"),
        ("station,swe\na,0.2\n", "date"),
        ("station,date,snow_depth\na,2021-02-03,1\n", "station, date and swe"),
        (LIST, "No station table has readings"),
    ],
)
def test_a_refusal_names_the_cause(read, text, cause):
    with pytest.raises(SnowdepthError, match=cause):
        read(text)
