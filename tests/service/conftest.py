import pytest

from snowdepth.inference.manifest import Figure
from snowdepth.store.folder import ModelFolder
from snowdepth.store.publishing import set_default
from tests.fakes import publish_fake
from tests.live import live_server


@pytest.fixture(scope="session")
def keyed_server(tmp_path_factory):
    """`fake` (the default, in versions 1 and 2) and `hill`, behind two keys. Leave it unchanged."""
    path = tmp_path_factory.mktemp("models")
    files = {"fit.png": b"\x89PNG simulated", "pipeline.joblib": b"not for callers"}
    figures = [Figure(file="fit.png", title="Fit", caption="Simulated")]
    publish_fake(path, depth=0.5)
    publish_fake(path, depth=1.0, files=files, figures=figures)
    publish_fake(path, "hill", depth=2.0, centre={"elevation": 3000.0, "coherence": 0.5})
    set_default(ModelFolder(path), "fake")
    with live_server(path, env={"SNOWDEPTH_API_KEYS": "first-key, second-key"}) as server:
        server.key, server.folder = "first-key", ModelFolder(path)
        server.client.headers["authorization"] = "Bearer first-key"
        yield server


@pytest.fixture
def client(keyed_server):
    return keyed_server.client
