"""Bring the shipped models up to date with freshly trained ones, for `make models`.

python -m snowdepth_training.versions.ship TRAINED SHIPPED

A released NAME@VERSION must keep its answers, so only its figures are ever replaced.
"""

import sys
from pathlib import Path

import numpy as np

from snowdepth.arrays import Array
from snowdepth.store import versions
from snowdepth.store.folder import ModelFolder
from snowdepth.store.publishing import publish


def ship(name: str, trained: ModelFolder, shipped: ModelFolder) -> str:
    """Redraw the current version if it has the same export, or else add one. Says which."""
    manifest = trained.manifest(name)
    arrays = versions.read_arrays(trained.version_path(name), manifest)
    files = {file: trained.read_file(name, file) for file in manifest.files}
    del files[versions.ARRAYS]
    if shipped.versions(name):
        path, released = shipped.version_path(name), shipped.manifest(name)
        kept = versions.read_arrays(path, released)
        if kept.keys() == arrays.keys() and all(_agree(kept[key], arrays[key]) for key in kept):
            for figure in released.figures:
                (path / figure.file).unlink()
            for figure in manifest.figures:
                (path / figure.file).write_bytes(files[figure.file])
            model = {file: released.files[file] for file in (versions.ARRAYS, versions.PIPELINE)}
            renewed = {"figures": manifest.figures, "files": manifest.files | model}
            versions.write_manifest(path, released.model_copy(update=renewed))
            return f"{released.reference} gives the same answers, and has today's figures."
    return f"{publish(shipped, manifest, arrays, files).reference} is new."


def _agree(one: Array, other: Array) -> bool:
    """Intervals are fitted to the kernels' depths, whose last digits vary with the processor."""
    if one.dtype.kind == "f" and one.shape == other.shape:
        return np.allclose(one, other, rtol=1e-4, equal_nan=True)
    return np.array_equal(one, other)


if __name__ == "__main__":
    source, destination = (ModelFolder(Path(each)) for each in sys.argv[1:])
    for each in source.names():
        sys.stdout.write(ship(each, source, destination) + "\n")
