"""A model knows its own interferogram, in rasters, tables and requests."""

import numpy as np
import pandas as pd
import pytest
import rasterio
from affine import Affine
from fastapi.testclient import TestClient
from rasterio.enums import Resampling
from rasterio.vrt import WarpedVRT

import snowdepth
from snowdepth.scenes.errors import TransferError
from snowdepth_service import create_app
from snowdepth_training import train
from tests.scenes.rasters import read_bands, run, write_raster

pytestmark = pytest.mark.usefixtures("no_figures")
RAW = ["unwrapped_phase", "coherence"]
NEXT = "2020-02-12/2020-02-19"


class Site:
    """A simulated pair as untagged rasters, its table, and models of local and of raw phase."""

    def __init__(self, folder):
        self.folder = folder
        self.files = snowdepth.simulate_scene(folder, size=(150, 150), spacing=40, seed=3)
        self.phase = read_bands(self.files["unwrapped_phase"])[0]
        with rasterio.open(self.files["coherence"]) as dataset:
            self.transform, self.crs = dataset.transform, dataset.crs
            self.coherence = self.write("plain", dataset.read())
        with snowdepth.open_scene(layers={name: self.files[name] for name in RAW}) as scene:
            table, lidar = folder / "rows.csv", self.files["lidar_depth"]
            snowdepth.sample_scene(scene, table, target=lidar, max_rows=900)
        self.rows = pd.read_csv(table)
        self.local, self.raw = self.train("local", self.rows), self.train("raw", self.rows, RAW)

    def train(self, name, rows, features=()):
        train(rows, name=name, families=["linear"], features=features, models_dir=self.folder)
        return snowdepth.load(f"{name}-linear", self.folder)

    def write(self, name, pixels, transform=None, crs=None, **options):
        path = self.folder / f"{name}.tif"
        return write_raster(path, pixels, transform or self.transform, crs or self.crs, **options)

    def map(self, model, phase, layers=(), **options):
        layers = {"phase": phase, "coherence": self.coherence, **dict(layers)}
        with snowdepth.open_scene(layers=layers) as scene:
            output = self.folder / "map.tif"
            return snowdepth.map_scene(scene, model, output, overwrite=True, **options)


@pytest.fixture(scope="module")
def site(tmp_path_factory, no_figures):
    return Site(tmp_path_factory.mktemp("site"))


def ok_share(summary):
    return summary.pixels["ok"] / (summary.pixels["ok"] + summary.pixels["outside"])


def test_each_pixel_is_its_rows_answer_whatever_the_window(site):
    assert [each.kind for each in site.local.manifest.derived] == ["local"]
    bands = read_bands(site.map(site.local, site.files["unwrapped_phase"]).map)
    columns, rows = np.array(~site.transform @ (site.rows.x, site.rows.y), int)
    expected = site.local.predict(site.rows)
    assert (expected.status == "ok").mean() > 0.98
    np.testing.assert_allclose(bands[:3, rows, columns].T, expected.iloc[:, :3], atol=1e-4)
    small = site.map(site.local, site.files["unwrapped_phase"], window_size=37)
    np.testing.assert_array_equal(read_bands(small.map), bands)


def test_a_crop_and_a_reprojection_of_the_same_pair_pass_untagged(site):
    crop = site.write(
        "crop", site.phase[60:120, 33:90], site.transform @ Affine.translation(33, 60)
    )
    with (
        rasterio.open(site.files["unwrapped_phase"]) as source,
        WarpedVRT(source, crs="EPSG:4326", resampling=Resampling.bilinear) as view,
    ):
        warped = site.write("warped", view.read(), view.transform, view.crs)
    for model in (site.local, site.raw):
        assert min(ok_share(site.map(model, phase)) for phase in (crop, warped)) > 0.7


def test_another_pair_is_refused_untagged(site, tmp_path):
    other = snowdepth.simulate_scene(tmp_path, size=(150, 150), spacing=40, seed=4)
    other = read_bands(other["unwrapped_phase"])[0]
    aligned = other - (other - site.phase)[50:100].mean()
    for model in (site.local, site.raw):
        for phase in (site.phase + 0.2, aligned):
            with pytest.raises(TransferError, match=r"is from another.*transfer=True"):
                site.map(model, site.write("other", phase))
    summary = site.map(site.local, site.folder / "other.tif", transfer=True)
    assert summary.notes[0].startswith("TRANSFERRED")


def test_off_the_training_ground_only_tags_can_tell(site):
    with pytest.raises(TransferError, match="nothing shows"):
        site.map(site.local, site.write("north", site.phase[:45]))
    tags = {"scene_dates": site.rows.scene_dates[0]}
    assert ok_share(site.map(site.local, site.write("north", site.phase[:45], tags=tags))) > 0.8
    unwrapped_again = site.write("again", site.phase + 2 * np.pi, tags=tags)
    assert ok_share(site.map(site.local, unwrapped_again)) > 0.8
    with pytest.raises(TransferError, match=r"6\.28 rad"):
        site.map(site.raw, unwrapped_again)


def test_a_component_without_rows_inherits_no_offset(site):
    component = np.ones((150, 150))
    component[115:] = 2
    layers = {"connected_component": site.write("parts", component)}
    maps = [
        read_bands(
            site.map(model, site.write("cut", site.phase + step * (component - 1)), layers).map
        )
        for model, step in ((site.raw, 0.3), (site.local, 0.3), (site.local, 9))
    ]
    assert (maps[0][3, 115:] == 1).all() and (maps[0][3, 50:100] == 0).mean() > 0.9
    assert (maps[1][3, 115:] == 0).mean() > 0.9
    np.testing.assert_allclose(maps[1], maps[2], atol=1e-4)
    model = site.train("parts", site.rows.assign(connected_component=1), RAW)
    rows = site.rows[400:402].assign(connected_component=[1, 2])
    assert model.predict(rows).status.tolist() == ["ok", "outside"]


def test_a_jump_that_no_layer_declares_is_withheld_where_it_would_matter(site):
    jumped = site.phase + 2 * np.pi * (np.arange(150) >= 125)[:, None]
    smooth, cut = (
        read_bands(site.map(site.local, site.write("jump", phase)).map)
        for phase in (site.phase, jumped)
    )
    assert np.nanmax(np.abs(cut[0] - smooth[0])) < 0.1
    assert (cut[3, 123:127] == 1).all() and (cut[3, :60] == 0).mean() > 0.9


def test_rows_of_another_pair_are_outside_by_every_way_in(site):
    rows = site.rows[400:403].assign(scene_dates=[site.rows.scene_dates[0], NEXT, None])
    expected = ["ok", "outside", "ok"]
    answers = site.raw.predict(rows)
    assert answers.status.tolist() == expected and answers.snow_depth.isna().sum() == 1
    assert site.raw.predict(rows, extrapolate=True).snow_depth.notna().all()
    rows.to_csv(table := site.folder / "three.csv", index=False)
    output = site.folder / "answers.csv"
    run("predict", table, "--models-dir", site.folder, "--model", "raw-linear", "-o", output)
    assert pd.read_csv(output).status.tolist() == expected
    with TestClient(create_app(models_dir=site.folder)) as client:
        for repeats in (1, 100):
            body = pd.concat([rows] * repeats).to_json(orient="records")
            reply = client.post("/predict?model=raw-linear", content=body)
            assert reply.json()["status"] == expected * repeats
        lone = client.post("/predict?model=raw-linear", content=rows.iloc[1].to_json()).json()
        assert (lone["status"], lone["snow_depth"]) == ("outside", None)
        assert "2020-02-01 to 2020-02-12" in client.get("/models/raw-linear").json()["holds_for"]


def test_pairs_are_pooled_only_without_their_offsets(site):
    later = site.rows.assign(scene_dates=NEXT, unwrapped_phase=site.rows.unwrapped_phase + 0.6)
    both = pd.concat([site.rows[::2], later[1::2]])
    for rows, features in ((both, RAW), (both.filter(regex="^(?!.*_local_)"), ())):
        with pytest.raises(snowdepth.SnowdepthError, match="2 interferograms"):
            site.train("pooled", rows, features)
    model = site.train("pooled", both)
    dates = [site.rows.scene_dates[0], NEXT, "2020-02-01/2020-02-19"]
    statuses = model.predict(site.rows[400:403].assign(scene_dates=dates)).status
    assert statuses.tolist() == ["ok", "ok", "outside"]
    assert ok_share(site.map(model, site.write("later", site.phase + 0.6))) > 0.8
