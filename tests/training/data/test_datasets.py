import hashlib
import socket
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from snowdepth_training.data import datasets
from snowdepth_training.errors import DatasetError

CONTENT = b"coherence,snow_depth\n0.8,1.0\n"


@pytest.fixture
def publish_at(tmp_path, monkeypatch):
    """Move the radar table to a port on loopback, with an empty cache and data folder."""
    monkeypatch.setattr(datasets.pooch, "os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setenv("SNOWDEPTH_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def publish_at(port):
        url = f"http://127.0.0.1:{port}/table.csv"
        dataset = datasets.Dataset(url, hashlib.sha256(CONTENT).hexdigest())
        monkeypatch.setitem(datasets.DATASETS, "radar", dataset)
        return url

    return publish_at


@pytest.fixture
def served(tmp_path, publish_at):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        publish_at(server.server_port)
        yield tmp_path / "table.csv"
        server.shutdown()


def test_a_download_is_kept_in_the_cache(served, tmp_path):
    served.write_bytes(CONTENT)
    assert datasets.fetch("radar").read_bytes() == CONTENT
    served.unlink()
    assert datasets.fetch("radar") == tmp_path / "cache" / "table.csv"
    assert not (tmp_path / "data").exists()


def test_a_wrong_download_is_refused_and_not_kept(served, tmp_path):
    served.write_bytes(b"<html>Sign in</html>")
    with pytest.raises(DatasetError, match="not the published radar table"):
        datasets.fetch("radar")
    assert not list((tmp_path / "cache").iterdir())


def test_the_data_folder_comes_first_and_is_checked(served, tmp_path):
    (tmp_path / "data").mkdir()
    (local := tmp_path / "data" / "table.csv").write_bytes(CONTENT)
    assert datasets.fetch("radar") == local
    local.write_bytes(CONTENT[:-3])
    with pytest.raises(DatasetError, match=hashlib.sha256(CONTENT[:-3]).hexdigest()):
        datasets.fetch("radar")


def test_offline_the_error_says_what_to_put_where(publish_at, run, tmp_path):
    with socket.socket() as refusing:  # ours, and bound but not listening
        refusing.bind(("127.0.0.1", 0))
        url = publish_at(refusing.getsockname()[1])
        message = run("train", "radar", "--family", "linear", code=1).stderr
    assert f"Save {url} as table.csv in {tmp_path / 'data'} (SNOWDEPTH_DATA_DIR)" in message
