"""POST /map gives what `snowdepth map` gives, and an upload leads the server nowhere."""

import email
import json
import select
import socket
import zipfile
from urllib.parse import unquote

import h5py
import httpx
import numpy as np
import psutil
import pytest
import rasterio

from snowdepth.scenes.errors import SceneError
from snowdepth_service.maps.checks import check_upload
from tests.fakes import RADAR
from tests.live import live_server, until
from tests.scenes.rasters import flags, radar_layers, run, write_gunw, write_hyp3, write_raster
from tests.service.callers import begin, json_reply, refused

# In seconds. A map's process gives way to all other work, and may have to compile its kernels.
PATIENCE = 240


@pytest.fixture(scope="module")
def server(fake_folder):
    limits = "--max-maps", 1, "--max-map-mib", 8, "--max-map-pixels", 1_000_000
    with live_server(fake_folder, *limits) as server:
        server.is_tidy = lambda: not list((server.scratch / "tmp").glob("snowdepth-map-*"))
        yield server


@pytest.fixture
def post(server):
    def post(files, query="", accept="*/*"):
        parts = {field: (path.name, path.read_bytes()) for field, path in files.items()}
        response = server.client.post(
            f"/map?{query}", files=parts, headers={"accept": accept}, timeout=PATIENCE
        )
        until(server.is_tidy)
        assert str(server.scratch).encode() not in response.content
        return response

    return post


def test_the_map_is_the_commands_byte_for_byte(post, tmp_path, fake_folder):
    layers = radar_layers(tmp_path)
    command = run(
        "map", *flags(layers), "--models-dir", fake_folder, "-o", tmp_path / "m.tif", "--json"
    )
    response = post(layers)
    assert (response.headers["content-type"], response.headers["x-model"]) == ("image/tiff", "fake")
    assert response.content == (tmp_path / "m.tif").read_bytes()
    form = post(layers, accept="multipart/form-data")
    message = email.message_from_bytes(
        f"Content-Type: {form.headers['content-type']}\n\n".encode() + form.content
    )
    summary, picture, cog = (part.get_payload(decode=True) for part in message.get_payload())
    assert json.loads(summary).items() <= json.loads(command.stdout).items()
    assert (picture, cog) == ((tmp_path / "m.png").read_bytes(), response.content)


def test_products_meet_the_same_guard(post, tmp_path):
    amplitude = write_raster(tmp_path / "amp.tif", np.full((48, 64), RADAR["amplitude"]))
    gunw = {"product": write_gunw(tmp_path / "a.h5"), "amp": amplitude}
    assert "?transfer=true" in refused(post(gunw), 422, "other_interferogram")["error"]
    hyp3 = {"product": write_hyp3(tmp_path, zipped=True)}
    response = post(hyp3, "transfer=true", "application/json")
    assert response.json()["pixels"]["ok"] == 48
    assert response.headers["x-notes"].startswith("TRANSFERRED: fake holds")
    assert unquote(response.headers["x-notes"]) == " ".join(response.json()["notes"])


def test_a_damaged_product_is_the_callers_fault(tmp_path):
    """A download that stops can leave a file of its full length, with zeros at the end."""
    whole = write_gunw(tmp_path / "a.h5").read_bytes()
    for kept in range(2000, len(whole) // 2, len(whole) // 20):
        (path := tmp_path / f"{kept}.h5").write_bytes(whole[:kept].ljust(len(whole), b"\0"))
        with pytest.raises(SceneError, match="cut short or damaged"):
            check_upload(path, 10**6, 10**6)
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("coherence.tif", "")
        archive.filelist[0].extract_version = 99
    with pytest.raises(SceneError, match="not a plain zip"):
        check_upload(path, 10**6, 10**6)


def test_with_no_place_for_an_upload_the_service_is_busy(server):
    # Python settles on its temporary folder at the first use, and until then would take another.
    refused(server.client.post("/map"), 415, "unsupported_body")
    until(server.is_tidy)
    away = (server.scratch / "tmp").rename(server.scratch / "away")
    try:
        assert "no room" in refused(server.client.post("/map"), 503, "busy")["error"]
    finally:
        away.rename(server.scratch / "tmp")


@pytest.fixture
def bait():
    """A port of our own, which nothing may call."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"/vsicurl/http://127.0.0.1:{listener.getsockname()[1]}/a.tif"
        assert not select.select([listener], [], [], 0)[0]


def vrt(source):
    return (
        '<VRTDataset rasterXSize="1" rasterYSize="1"><VRTRasterBand dataType="Float32" band="1">'
        f"<SimpleSource><SourceFilename>{source}</SourceFilename></SimpleSource></VRTRasterBand>"
        "</VRTDataset>"
    )


def test_a_vrt_is_never_followed(post, tmp_path, bait):
    (path := tmp_path / "phase.tif").write_text(vrt(bait))
    refused(post({"phase": path}), 415, "unsupported_body")
    with zipfile.ZipFile(archive := tmp_path / "pair.zip", "w") as inside:
        inside.writestr("unwrapped_phase.tif", vrt(bait))
    assert "Cannot open" in refused(post({"product": archive}), 422, "bad_scene")["error"]


def test_sidecars_and_linked_overviews_are_never_followed(post, tmp_path, bait):
    layers = radar_layers(tmp_path)
    with zipfile.ZipFile(archive := tmp_path / "pair.zip", "w") as inside:
        for path in layers.values():
            inside.write(path, path.name)
        inside.writestr("coherence.tif.msk", vrt(bait))
        inside.writestr("coherence.tif.aux.xml", "<PAMDataset><SRS>EPSG:4326</SRS></PAMDataset>")
    assert post({"product": archive}, accept="application/json").json()["pixels"]["ok"] == 2400
    with rasterio.open(layers["coherence"], "r+") as dataset:
        dataset.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=bait)
    assert "another file" in refused(post(layers), 422, "bad_scene")["error"]


@pytest.mark.parametrize("kind", ["link", "storage", "virtual"])
def test_hdf5_never_leads_to_another_file(post, tmp_path, kind):
    private = str(write_gunw(tmp_path / "private.h5"))
    with h5py.File(path := write_gunw(tmp_path / "a.h5"), "r+") as file:
        if kind == "link":
            file["more"] = h5py.ExternalLink(private, "/science")
        elif kind == "storage":
            file.create_dataset("more", (4,), "f4", external=[(private, 0, 16)])
        else:
            (layout := h5py.VirtualLayout((4,), "f4"))[:] = h5py.VirtualSource(private, "x", (4,))
            file.create_virtual_dataset("more", layout)
    assert "another file" in refused(post({"product": path}), 422, "bad_scene")["error"]


def test_limits_are_judged_from_headers(server, post, tmp_path):
    profile = {"count": 1, "dtype": "float32", "tiled": True, "sparse_ok": True, "crs": "EPSG:4326"}
    place = {"width": 50_000, "height": 50_000, "transform": rasterio.Affine.scale(1e-5)}
    rasterio.open(path := tmp_path / "vast.tif", "w", **profile, **place).close()
    assert "2,500,000,000 pixels" in refused(post({"phase": path}), 413, "too_large")["error"]
    with begin(server, head(9 * 2**20)) as caller:
        assert json_reply(caller)[0] == 413
    until(server.is_tidy)


def head(length, boundary="b"):
    return (
        f"POST /map HTTP/1.1\r\nContent-Type: multipart/form-data; boundary={boundary}\r\n"
        f"Content-Length: {length}\r\n\r\n"
    ).encode()


def test_a_body_that_is_no_form_of_files_is_told_how(server):
    form = {"content-type": "multipart/form-data; boundary=b"}
    for status, request in (
        (415, {"json": RADAR}),
        (422, {"files": {"phase": (None, "/etc/hostname")}}),
        (422, {"files": [("file", b"II"), ("file", b"II")]}),
        (422, {"content": b"nonsense", "headers": form}),
        (422, {"content": b"--b\r\n", "headers": form}),
    ):
        response = server.client.post("/map", **request)
        assert (response.status_code, "curl -F" in response.json()["error"]) == (status, True)
        until(server.is_tidy)


def test_fields_that_were_left_empty_are_no_layers(server):
    """/docs sends them as empty text, and a browser's form as files with no name."""
    part = '--b\r\nContent-Disposition: form-data; name="amp"{}\r\n\r\n\r\n'.format
    body = part("") + part('; filename=""') + "--b--\r\n"
    form = {"content-type": "multipart/form-data; boundary=b"}
    response = server.client.post("/map", content=body, headers=form)
    assert "has no files" in refused(response, 422, "bad_request")["error"]
    until(server.is_tidy)


def mapping_processes(server):
    """Not one that is only forked so far: the service waits for that one, so it must run on."""
    children = psutil.Process(server.process.pid).children()
    return [each for each in children if "snowdepth_service.maps.child" in each.cmdline()]


def test_a_caller_who_hangs_up_stops_the_work_and_frees_its_place(server, tmp_path):
    files = {name: (path.name, path.read_bytes()) for name, path in radar_layers(tmp_path).items()}
    form = {"content-type": "multipart/form-data; boundary=b"}
    body = httpx.Request("POST", server.url, files=files, headers=form).read()
    with begin(server, head(len(body)) + body[:5000]):
        until(lambda: not server.is_tidy())
        refused(server.client.post("/map", files=files), 503, "busy")
    until(server.is_tidy)
    with begin(server, head(len(body)) + body):
        (child,) = until(lambda: mapping_processes(server))
        child.suspend()  # so that only the service can end it
    until(lambda: server.is_tidy() and not child.is_running())
    with begin(server, head(len(body)) + body) as caller:
        caller.shutdown(socket.SHUT_WR)  # which is not hanging up
        caller.settimeout(PATIENCE)
        assert b"HTTP/1.1 200" in caller.makefile("rb").read(100)
    until(server.is_tidy)
