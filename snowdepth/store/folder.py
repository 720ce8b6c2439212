"""The model folder: names, their versions, which is current, and which is the default.

default                the default model's name
NAME/1/, NAME/2/ ...   immutable versions; the highest is current ...
NAME/current.json      ... unless this pins another, until the next one is published
"""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from snowdepth.errors import DamagedModelError, ModelFolderError, UnknownModelError
from snowdepth.inference.manifest import Manifest
from snowdepth.store import versions

if TYPE_CHECKING:
    from snowdepth.inference.model import Model

DEFAULT_FILE = "default"
PIN_FILE = "current.json"
# No separator and no leading dot, so a name can never lead out of the folder.
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
_VERSION = re.compile(r"[1-9][0-9]{0,8}")


@dataclass(frozen=True)
class ModelFolder:
    """Reads the disk at every call. snowdepth.store.publishing makes the changes."""

    path: Path

    def names(self) -> list[str]:
        # One folder that belongs to another user must not hide the rest.
        readable = (name for name in _entries(self.path) if os.access(self.path / name, os.R_OK))
        return sorted(name for name in readable if self.versions(name))

    def versions(self, name: str) -> list[int]:
        entries = _entries(self.path / name) if NAME.fullmatch(name) else []
        return sorted(int(entry) for entry in entries if _VERSION.fullmatch(entry))

    def current(self, name: str) -> int:
        if not (known := self.versions(name)):
            raise unknown_model(name, self.names())
        try:
            pin = json.loads((self.path / name / PIN_FILE).read_bytes())
            if pin["version"] in known and known[-1] <= pin["through"]:
                return int(pin["version"])
        except FileNotFoundError:
            pass
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise DamagedModelError(
                f"{name}/{PIN_FILE} is unreadable. Run: snowdepth models use {name}@VERSION"
            ) from error
        return known[-1]

    def chosen_default(self) -> str | None:
        """The name that was set as the default, if any was."""
        try:
            return (self.path / DEFAULT_FILE).read_text("utf-8-sig", "replace").strip() or None
        except FileNotFoundError:
            return None

    def default(self) -> str | None:
        """The chosen default; failing that, the model that best beats the mean, if one does."""
        if chosen := self.chosen_default():
            return chosen
        skill = {each.name: each.scores.r2 or 0.0 for each in self.manifests() if each.beats_mean}
        return max(skill, key=skill.__getitem__, default=None)

    def resolve(self, reference: str | None = None) -> tuple[str, int]:
        """The name and version that NAME, NAME@VERSION or None (the default) stands for."""
        if not (reference := reference or self.default()):
            raise ModelFolderError(
                "There is no default model, as none beats the mean. Name one of "
                f"{', '.join(self.names())}, or run: snowdepth models default NAME"
            )
        name, at, version = reference.partition("@")
        if not (at and (known := self.versions(name))):
            return name, self.current(name)
        if version not in map(str, known):
            there = ", ".join(map(str, known))
            raise UnknownModelError(f"{name} has no version {version[:20]!r}. It has: {there}.")
        return name, int(version)

    def version_path(self, reference: str | None = None) -> Path:
        name, version = self.resolve(reference)
        return self.path / name / str(version)

    def manifest(self, reference: str | None = None) -> Manifest:
        return versions.read_manifest(self.version_path(reference))

    def manifests(self) -> list[Manifest]:
        """Of each name's current version, unless that is damaged."""
        found = []
        for name in self.names():
            with suppress(DamagedModelError):
                found.append(self.manifest(name))
        return found

    def read_file(self, reference: str | None, name: str) -> bytes:
        """One of the files that a version's manifest lists, checked against its checksum."""
        path = self.version_path(reference)
        return versions.read_file(path, versions.read_manifest(path), name)

    def load(self, reference: str | None = None) -> "Model":
        return open_version(self.version_path(reference))


def unknown_model(name: str, names: Iterable[str]) -> UnknownModelError:
    there = ", ".join(sorted(names)) or "none"
    return UnknownModelError(f"There is no model {name[:100]!r}. The models are: {there}.")


def open_version(path: Path) -> "Model":
    # Imported here so that listing models does not wait for Numba.
    from snowdepth.inference.model import Model
    from snowdepth.predictors.pickled import Pickled

    manifest = versions.read_manifest(path)
    stored = versions.read_arrays(path, manifest)
    is_pickled = str(stored.get("kind")) == "pickle"
    content = versions.read_file(path, manifest, versions.PIPELINE) if is_pickled else None
    try:
        pickled = Pickled(content, manifest.libraries.get("scikit-learn")) if content else None
        return Model(manifest, stored, pickled)
    except DamagedModelError as error:
        raise DamagedModelError(f"{manifest.name}@{path.name} cannot be used. {error}") from error


def _entries(path: Path) -> list[str]:
    try:
        return [entry.name for entry in path.iterdir()]
    except (FileNotFoundError, NotADirectoryError):
        return []


def shipped_folder() -> ModelFolder:
    package = Path(__file__).parents[1]
    # A wheel holds the models inside the package; a checkout holds them beside it.
    in_wheel = package / "shipped"
    return ModelFolder(in_wheel if in_wheel.is_dir() else package.parent / "models")


def named_folder(models_dir: str | os.PathLike[str] | None) -> ModelFolder | None:
    """The folder that the caller or SNOWDEPTH_MODELS_DIR names."""
    named = models_dir or os.environ.get("SNOWDEPTH_MODELS_DIR")
    return ModelFolder(Path(named).expanduser().absolute()) if named else None


def find_folder(models_dir: str | os.PathLike[str] | None = None) -> ModelFolder:
    """The folder to read: the one named, else ./models if it holds models, else the shipped set."""
    if folder := named_folder(models_dir):
        if not folder.names():
            fault = "holds no models" if folder.path.is_dir() else "does not exist"
            raise ModelFolderError(
                f"The model folder {folder.path} {fault}. Train into it, or name another."
            )
        return folder
    local = ModelFolder(Path("models").absolute())
    holds_models = any(any(local.path.glob(f"{n}/*/{versions.MANIFEST}")) for n in local.names())
    return local if holds_models else shipped_folder()


def load(name: str | None = None, models_dir: str | os.PathLike[str] | None = None) -> "Model":
    """Open NAME, NAME@VERSION, or the folder's default model."""
    if not isinstance(name, str | None):
        raise UnknownModelError(
            f"Give a model's name, not {name!r}, and its folder as models_dir: "
            "load('radar-forest', models_dir='models')."
        )
    return find_folder(models_dir).load(name)
