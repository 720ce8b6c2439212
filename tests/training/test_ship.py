from snowdepth.inference.manifest import Figure
from snowdepth.store.folder import ModelFolder
from snowdepth.store.versions import ARRAYS, PIPELINE
from snowdepth_training import train
from snowdepth_training.versions import build
from snowdepth_training.versions.ship import ship
from tests.training.simulated import survey


def test_a_released_version_gets_new_figures_and_never_new_answers(tmp_path, monkeypatch):
    trained, shipped = ModelFolder(tmp_path / "trained"), ModelFolder(tmp_path / "shipped")

    def train_and_ship(seed, file):
        figure = Figure(file=file, title="A figure", caption="")
        monkeypatch.setattr(build, "draw_figures", lambda inputs: [(figure, file.encode())])
        train(survey(60, seed), families="linear", models_dir=trained.path)
        return ship("table-linear", trained, shipped)

    def contents():
        return {
            file.name: file.read_bytes() for file in (shipped.path / "table-linear/1").iterdir()
        }

    assert train_and_ship(0, "old.png") == "table-linear@1 is new."
    released = contents()
    assert "table-linear@1 gives the same answers" in train_and_ship(0, "new.png")
    redrawn = contents()
    assert all(redrawn[file] == released[file] for file in (ARRAYS, PIPELINE))
    assert "old.png" not in redrawn
    assert shipped.read_file("table-linear@1", "new.png") == b"new.png"
    assert train_and_ship(1, "new.png") == "table-linear@2 is new."
    assert contents() == redrawn
