"""The model folder: names, their versions, which is current, and which is the default."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from snowdepth.addresses import is_address
from snowdepth.errors import DamagedModelError, ModelFolderError, StoreError, UnknownModelError
from snowdepth.inference.manifest import Manifest
from snowdepth.store import versions
from snowdepth.store.layout import DEFAULT_FILE, NAME, PIN_FILE, VERSION, Pin

if TYPE_CHECKING:
    from snowdepth.inference.model import Model
    from snowdepth.store.mirror import Mirror


@dataclass(frozen=True)
class ModelFolder:
    """Reads the disk at every call. snowdepth.store.publishing makes the changes."""

    path: Path
    # For a folder in a bucket, what keeps `path` a copy of it.
    mirror: "Mirror | None" = field(default=None, kw_only=True, compare=False)
    # Another folder, which answers for the names that this one lacks but is never the default.
    behind: Path | None = field(default=None, kw_only=True)

    @property
    def location(self) -> Path | str:
        """As its user would name it."""
        return self.mirror.bucket.address if self.mirror else self.path

    def names(self) -> list[str]:
        entries = {*_entries(self.path), *(_entries(self.behind) if self.behind else ())}
        # One folder that belongs to another user must not hide the rest.
        readable = (name for name in entries if os.access(self.model_path(name), os.R_OK))
        return sorted(name for name in readable if self.versions(name))

    def model_path(self, name: str) -> Path:
        own = self.path / name
        return self.behind / name if self.behind and not os.path.lexists(own) else own

    def versions(self, name: str) -> list[int]:
        entries = _entries(self.model_path(name)) if NAME.fullmatch(name) else []
        return sorted(int(entry) for entry in entries if VERSION.fullmatch(entry))

    def current(self, name: str) -> int:
        if not (known := self.versions(name)):
            raise unknown_model(name, self.names())
        try:
            pin = Pin.read((self.model_path(name) / PIN_FILE).read_bytes())
            if pin.version in known and known[-1] <= pin.through:
                return pin.version
        except FileNotFoundError:
            pass
        except (OSError, ValueError) as error:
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
        own = ModelFolder(self.path).manifests()
        skill = {each.name: each.scores.r2 or 0.0 for each in own if each.beats_mean}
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
        return self.model_path(name) / str(version)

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
    """The folder that the caller or SNOWDEPTH_MODELS_DIR names. A bucket is not asked yet."""
    if not (named := models_dir or os.environ.get("SNOWDEPTH_MODELS_DIR")):
        return None
    if is_address(named):
        from snowdepth.store.mirror import Mirror

        mirror = Mirror(os.fspath(named))
        return ModelFolder(mirror.path, mirror=mirror)
    return ModelFolder(Path(named).expanduser().absolute())


def find_folder(
    models_dir: str | os.PathLike[str] | None = None, *, may_be_stale: bool = False
) -> ModelFolder:
    """The folder to read: the one named, else the shipped set with any ./models in front of it.

    With `may_be_stale`, a bucket that is out of reach is read as it was last mirrored.
    """
    if folder := named_folder(models_dir):
        if folder.mirror:
            try:
                folder.mirror.sync()
            except StoreError:
                if not (may_be_stale and folder.names()):
                    raise
        if not folder.names():
            fault = "holds no models" if folder.path.is_dir() else "does not exist"
            raise ModelFolderError(
                f"The model folder {folder.location} {fault}. Train into it, or name another."
            )
        return folder
    local = ModelFolder(Path("models").absolute())
    holds_models = any(any(local.path.glob(f"{n}/*/{versions.MANIFEST}")) for n in local.names())
    shipped = shipped_folder()
    if not holds_models or local == shipped:
        return shipped
    return ModelFolder(local.path, behind=shipped.path)


def load(name: str | None = None, models_dir: str | os.PathLike[str] | None = None) -> "Model":
    """Open NAME, NAME@VERSION, or the folder's default model."""
    if not isinstance(name, str | None):
        raise UnknownModelError(
            f"Give a model's name, not {name!r}, and its folder as models_dir: "
            "load('radar-forest', models_dir='models')."
        )
    return find_folder(models_dir).load(name)
