import errno
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from snowdepth.atomic import atomic_output
from snowdepth.errors import OutputError

WRITER = """
import sys, pathlib
from snowdepth.atomic import atomic_output
with atomic_output(pathlib.Path(sys.argv[1]), overwrite=False) as draft:
    draft.write_text("theirs")
    draft.with_name("scratch.tif").write_text("scratch")
    print(flush=True)
    sys.stdin.read()
"""


def write(path, text, overwrite=False):
    with atomic_output(path, overwrite=overwrite) as draft:
        draft.write_text(text)


def names(folder):
    return sorted(each.name for each in folder.iterdir())


@pytest.mark.parametrize("has_links", [True, False])
def test_of_two_racing_writers_one_is_refused(tmp_path, monkeypatch, has_links):
    def refuse(*arguments):
        raise OSError(errno.EPERM, "Operation not permitted")

    if not has_links:
        monkeypatch.setattr(Path, "hardlink_to", refuse)
    path = tmp_path / "a.csv"
    with (
        pytest.raises(OutputError, match=r"another run.*overwrite"),
        atomic_output(path, overwrite=False),
    ):
        write(path, "first to finish")
    assert (path.read_text(), names(tmp_path)) == ("first to finish", ["a.csv"])


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_replaced_file_keeps_its_mode_and_its_draft_is_private(tmp_path, mode):
    (path := tmp_path / "a.csv").write_text("old")
    path.chmod(mode)
    with atomic_output(path, overwrite=True) as draft:
        draft.unlink()  # as GDAL does
        draft.write_text("new")
        assert not draft.parent.stat().st_mode & 0o077
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", mode)


def test_a_new_file_has_the_usual_mode(tmp_path):
    write(tmp_path / "a", "")
    (tmp_path / "b").touch()
    assert (tmp_path / "a").stat().st_mode == (tmp_path / "b").stat().st_mode


@pytest.mark.parametrize("killed", [True, False])
def test_a_later_run_removes_only_the_drafts_of_the_dead(tmp_path, killed):
    command = [sys.executable, "-c", WRITER, tmp_path / "theirs.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        if killed:
            other.kill()
            other.wait()
        write(tmp_path / "ours.csv", "ours")
    assert names(tmp_path) == ["ours.csv", *([] if killed else ["theirs.csv"])]


def test_another_machines_draft_stays_until_it_has_long_been_idle(tmp_path):
    idle, busy = (tmp_path / f".partial-00000000-{digit * 12}" for digit in "12")
    for folder in (idle, busy, own := tmp_path / ".partial-results"):
        folder.mkdir()
        (folder / "lock").touch()
        (folder / "draft.csv").touch()
        for each in (folder / "lock", folder, *([] if folder == busy else [folder / "draft.csv"])):
            os.utime(each, (0, 0))
    write(tmp_path / "a.csv", "")
    assert names(tmp_path) == [busy.name, own.name, "a.csv"]
