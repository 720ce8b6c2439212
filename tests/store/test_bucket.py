"""A model folder on a real S3 server."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import snowdepth
from snowdepth.errors import DamagedModelError, ModelFolderError, StoreError
from snowdepth.store import publishing
from snowdepth.store.bucket import Bucket
from snowdepth.store.folder import find_folder
from tests.fakes import publish_fake
from tests.live import free_port

KILLED_TRAINER = """
import itertools, os, signal, sys
from snowdepth.store.bucket import Bucket
from tests.fakes import publish_fake

write, calls = Bucket.write, itertools.count()

def write_or_die(*arguments):
    if next(calls) == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)
    write(*arguments)

Bucket.write = write_or_die
publish_fake(sys.argv[1], depth=9, files={"figure.png": b"picture"})
"""


def depth(bucket, reference=None):
    return snowdepth.load(reference, bucket).manifest.target.mean


def test_racing_trainers_all_publish_under_numbers_of_their_own(bucket):
    with ThreadPoolExecutor(8) as pool:
        published = list(pool.map(lambda n: publish_fake(bucket, depth=n), range(1, 9)))
    assert sorted(each.version for each in published) == list(range(1, 9))
    assert [depth(bucket, each.reference) for each in published] == list(range(1, 9))


def test_a_trainer_killed_at_any_write_leaves_nothing_served(bucket):
    publish_fake(bucket)
    for writes in (1, 2, 3):  # after the claim, between the files, and before the manifest
        command = [sys.executable, "-c", KILLED_TRAINER, bucket, str(writes)]
        assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == -signal.SIGKILL
        assert (find_folder(bucket).versions("fake"), depth(bucket)) == ([1], 1)
    assert publish_fake(bucket, depth=2).version == 5
    assert depth(bucket) == 2


def test_rollbacks_defaults_and_weak_versions_work_as_on_a_disk(bucket, cli, tmp_path):
    for metres in (1, 2):
        publish_fake(bucket, depth=metres)
    publish_fake(bucket, "other", depth=7)
    publishing.set_default(find_folder(bucket), "fake")
    elsewhere = {"XDG_CACHE_HOME": str(tmp_path / "another machine")}
    assert not cli("models", "use", "fake@1", "--models-dir", bucket, env=elsewhere).returncode
    assert depth(bucket) == 1
    publish_fake(bucket, depth=3, beats_mean=False)
    assert (depth(bucket), depth(bucket, "fake@3")) == (1, 3)
    publish_fake(bucket, depth=4)
    assert depth(bucket) == 4
    listed = cli("models", env={"SNOWDEPTH_MODELS_DIR": bucket}, cwd=tmp_path)
    assert f"The folder is {bucket}." in listed.stderr
    assert not (tmp_path / "s3:").exists()


def test_racing_weak_versions_never_become_the_default(bucket):
    publish_fake(bucket)
    publishing.set_default(find_folder(bucket), "fake")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: publish_fake(bucket, depth=n, beats_mean=False), range(2, 8)))
    assert find_folder(bucket).resolve() == ("fake", 1)


def test_the_mirror_follows_what_is_copied_spoilt_or_deleted_by_hand(bucket, s3, tmp_path):
    objects = s3.client(bucket)
    publish_fake(bucket)
    publish_fake(tmp_path / "local", depth=2)
    objects.put("fake/2/manifest.json", tmp_path / "local/fake/1/manifest.json")
    objects.put("default/1/manifest.json", b"{}")
    assert depth(bucket) == 1
    objects.put("fake/2/arrays.npz", b"spoilt")
    with pytest.raises(DamagedModelError, match="SHA-256"):
        depth(bucket)
    objects.put("fake/2/arrays.npz", tmp_path / "local/fake/1/arrays.npz")
    assert depth(bucket) == 2
    objects.delete("fake/2/manifest.json")
    assert find_folder(bucket).versions("fake") == [1]


def test_faults_are_named_before_any_work(bucket, monkeypatch):
    with pytest.raises(ModelFolderError, match=f"{bucket} holds no models"):
        find_folder(bucket)
    with pytest.raises(StoreError, match="bucket does not exist"):
        publishing.writable_folder("s3://absent/models")
    for address in (Path(bucket), "https://localhost/models", "s3://"):
        with pytest.raises(ModelFolderError, match="cannot be a model folder"):
            publishing.writable_folder(address)
    with monkeypatch.context() as patch:
        patch.setattr(Bucket, "create", lambda *_: True)
        with pytest.raises(ModelFolderError, match="ignores conditional writes"):
            publishing.writable_folder(bucket)
    publish_fake(bucket)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "another-secret")
    with pytest.raises(StoreError, match="signature"):
        find_folder(bucket)
    assert find_folder(bucket, may_be_stale=True).names() == ["fake"]
    # The same address at another endpoint is another bucket, so that mirror must not answer.
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    with pytest.raises(StoreError, match=f"Cannot read the model folder {bucket}"):
        find_folder(bucket, may_be_stale=True)


@pytest.mark.system
def test_two_real_trainers_race(bucket, cli, real_data, tmp_path):
    command = "train", real_data("snow_depth_data.csv"), "--family", "linear", "--name", "site"

    def train(machine):
        env = {"XDG_CACHE_HOME": str(tmp_path / machine)}
        done = cli(*command, "--json", "--models-dir", bucket, env=env, cwd=tmp_path)
        assert not done.returncode, done.stderr
        return json.loads(done.stdout)

    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(train, "ab"))
    assert sorted(run["references"] for run in runs) == [["site-linear@1"], ["site-linear@2"]]
    assert {run["models_dir"] for run in runs} == {bucket}
    assert [snowdepth.load(f"site-linear@{n}", bucket).version for n in (1, 2)] == [1, 2]
