"""Changes to a model folder. Each ends in one atomic step, so a crash leaves the folder whole."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from snowdepth.arrays import Stored
from snowdepth.atomic import atomic_output
from snowdepth.errors import DamagedModelError, ModelFolderError, UnknownModelError
from snowdepth.inference.manifest import Manifest
from snowdepth.store import versions
from snowdepth.store.folder import ModelFolder, named_folder
from snowdepth.store.layout import DEFAULT_FILE, NAME, PIN_FILE, Pin

if TYPE_CHECKING:
    from snowdepth.store.mirror import Mirror

_Contents = tuple[Manifest, Stored, Mapping[str, bytes]]


def writable_folder(models_dir: str | os.PathLike[str] | None = None) -> ModelFolder:
    """The folder to train into: the one named, else ./models. Call it before any long work."""
    folder = named_folder(models_dir) or ModelFolder(Path("models").absolute())
    with _changing(folder):
        if folder.mirror:
            folder.mirror.sync(may_be_empty=True)  # it gives up in seconds, and a write in minutes
            folder.mirror.bucket.check_writable()
        return folder


def check_name(name: str) -> None:
    if not NAME.fullmatch(name) or name.casefold() == DEFAULT_FILE:
        raise ModelFolderError(
            f"{name!r} cannot name a model. Use up to 100 letters, digits, dots, hyphens and "
            f"underscores, starting with a letter or digit, and not {DEFAULT_FILE!r}."
        )


def publish(
    folder: ModelFolder, manifest: Manifest, arrays: Stored, files: Mapping[str, bytes]
) -> Manifest:
    """Add the next version of `manifest.name`, with `files` (the pickle, pictures) beside it.

    It becomes current, unless that would make a default out of a model that is no better than the
    mean.
    """
    return publish_all(folder, [(manifest, arrays, files)])[0]


def publish_all(
    folder: ModelFolder, models: Sequence[_Contents], *, default: str | None = None
) -> list[Manifest]:
    """Publish all of these models or none. `default` becomes the default if none was chosen."""
    for manifest, _, _ in models:
        check_name(manifest.name)
    if folder.mirror:
        with _changing(folder):
            return _upload_all(folder, folder.mirror, models, default)
    with _changing(folder), ExitStack() as cleanup, ExitStack() as undo:
        # Drafts are written only under the lock, so any found now are from a run that was killed.
        _remove_drafts(folder)
        cleanup.callback(_remove_drafts, folder)
        drafts = [_write_draft(folder, *model, undo) for model in models]
        with ExitStack() as last:
            if default and not folder.chosen_default():
                choice = last.enter_context(
                    atomic_output(folder.path / DEFAULT_FILE, overwrite=True)
                )
                choice.write_text(default + "\n")
            # All that takes room is written by now, so a full disk has already had its say.
            for draft, manifest in drafts:
                version = draft.rename(folder.path / manifest.name / str(manifest.version))
                undo.callback(version.rename, draft)
        undo.pop_all()
    return [manifest for _, manifest in drafts]


def _write_draft(
    folder: ModelFolder,
    manifest: Manifest,
    arrays: Stored,
    files: Mapping[str, bytes],
    undo: ExitStack,
) -> tuple[Path, Manifest]:
    """Everything short of the rename. A pin that it leaves changes no answer."""
    name, draft = manifest.name, folder.path / f".draft-{secrets.token_hex(6)}"
    draft.mkdir()
    known = folder.versions(name)
    version = max(known, default=0) + 1
    manifest = _write_version(draft, version, (manifest, arrays, files))
    if _must_wait(folder, manifest):
        _pin(folder, name, folder.current(name), through=version)
    elif known:
        _expire_pin(folder, name, known[-1])
    if not (folder.path / name).is_dir():
        (folder.path / name).mkdir()
        undo.callback((folder.path / name).rmdir)
    return draft, manifest


def _upload_all(
    folder: ModelFolder, mirror: "Mirror", models: Sequence[_Contents], default: str | None
) -> list[Manifest]:
    """A bucket shows one version at a time, so the manifests wait until all else is there."""
    bucket, published, manifests = mirror.bucket, [], {}
    with tempfile.TemporaryDirectory() as scratch:
        for contents in models:
            name = contents[0].name
            version = bucket.claim_version(name)
            (draft := Path(scratch, name, str(version))).mkdir(parents=True)
            published.append(_write_version(draft, version, contents))
            bucket.upload_files(f"{name}/{version}", draft)
            manifests[f"{name}/{version}/{versions.MANIFEST}"] = draft / versions.MANIFEST
        if weak := [manifest for manifest in published if not manifest.beats_mean]:
            mirror.sync(may_be_empty=True)
        for manifest in weak:
            if _must_wait(folder, manifest):
                pin = Pin(folder.current(manifest.name), through=manifest.version)
                bucket.pin(manifest.name, pin, replace=False)
        for key, file in manifests.items():
            bucket.write(key, file)
    if default:
        bucket.create(DEFAULT_FILE, f"{default}\n".encode())
    return published


def _write_version(draft: Path, version: int, contents: _Contents) -> Manifest:
    manifest, arrays, files = contents
    checksums = versions.write_files(draft, arrays, files)
    manifest = manifest.model_copy(update={"version": version, "files": checksums})
    versions.write_manifest(draft, manifest)
    return manifest


def _must_wait(folder: ModelFolder, manifest: Manifest) -> bool:
    is_update = bool(folder.versions(manifest.name))
    return is_update and not manifest.beats_mean and folder.default() == manifest.name


def _remove_drafts(folder: ModelFolder) -> None:
    for draft in folder.path.glob(".draft-*"):
        shutil.rmtree(draft, ignore_errors=True)


def use(folder: ModelFolder, reference: str) -> tuple[str, int]:
    """Make NAME@VERSION, or NAME's newest version, current until another is published."""
    with _changing(folder):
        if "@" not in reference and (known := folder.versions(reference)):
            reference = f"{reference}@{known[-1]}"
        name, version = folder.resolve(reference)
        folder.load(f"{name}@{version}")
        if folder.model_path(name).parent == folder.path:
            _pin(folder, name, version, through=folder.versions(name)[-1])
        elif version != folder.current(name):
            raise ModelFolderError(f"{name} is shipped. Ask for {name}@{version} by name instead.")
    return name, version


def set_default(folder: ModelFolder, name: str) -> None:
    if "@" in name:
        raise UnknownModelError(
            f"The default is a name with no version. For a version: snowdepth models use {name}"
        )
    with _changing(folder):
        folder.load(name)
        if folder.mirror:
            folder.mirror.bucket.write(DEFAULT_FILE, f"{name}\n".encode())
        else:
            _replace(folder.path / DEFAULT_FILE, name)


def _pin(folder: ModelFolder, name: str, version: int, *, through: int) -> None:
    if folder.mirror:
        folder.mirror.bucket.pin(name, Pin(version, through), replace=True)
    else:
        _replace(folder.model_path(name) / PIN_FILE, str(Pin(version, through)))


def _expire_pin(folder: ModelFolder, name: str, newest: int) -> None:
    """A run killed after pinning can leave a pin that would also cover the next version."""
    if (folder.path / name / PIN_FILE).exists():
        with suppress(DamagedModelError):
            _pin(folder, name, folder.current(name), through=newest)


def _replace(path: Path, line: str) -> None:
    with atomic_output(path, overwrite=True) as draft:
        draft.write_text(line + "\n")


@contextmanager
def _changing(folder: ModelFolder) -> Iterator[None]:
    if mirror := folder.mirror:
        with mirror.bucket.trying("write to"):
            yield
        mirror.sync(may_be_empty=True)
        return
    try:
        folder.path.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.path / ".lock"):
            yield
    except OSError as error:
        raise ModelFolderError(
            f"Cannot write to the model folder {folder.path}: {error.strerror}."
        ) from error
