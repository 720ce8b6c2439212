import errno
import itertools
import os
from pathlib import Path

import pytest

from snowdepth import SnowdepthError
from snowdepth.store import versions
from snowdepth.store.folder import ModelFolder
from snowdepth.store.publishing import publish_all
from tests.fakes import publish_fake


@pytest.mark.parametrize(
    "step", [(os, "fsync"), (Path, "mkdir"), (Path, "rename"), (Path, "replace")]
)
def test_a_disk_that_fills_at_any_step_publishes_all_or_none(tmp_path, monkeypatch, step):
    old = publish_fake(tmp_path, "old")
    folder, real = ModelFolder(tmp_path), getattr(*step)
    arrays = versions.read_arrays(tmp_path / "old/1", old)
    models = [(old.model_copy(update={"name": name}), arrays, {}) for name in ("old", "new")]

    def visible():
        return sorted(each for each in tmp_path.rglob("*") if each.name != ".lock")

    def failing_at(failure):
        calls = itertools.count()

        def call(*arguments, **keywords):
            if next(calls) == failure:
                raise OSError(errno.ENOSPC, "No space left on device")
            return real(*arguments, **keywords)

        return call

    before, refusals = visible(), []
    while not folder.versions("new"):
        assert visible() == before
        with monkeypatch.context() as patch:
            patch.setattr(*step, failing_at(len(refusals)))
            try:
                publish_all(folder, models, default="new")
            except SnowdepthError as error:
                refusals.append(str(error))
    assert refusals
    assert all("No space left" in each for each in refusals)
    assert (folder.resolve(), folder.resolve("old")) == (("new", 1), ("old", 2))
