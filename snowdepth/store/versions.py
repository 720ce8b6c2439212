"""The files of one version: writing them with checksums, and opening them with every check."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from snowdepth.arrays import Stored
from snowdepth.atomic import flush_to_disk
from snowdepth.errors import DamagedModelError
from snowdepth.inference.manifest import FORMAT, Manifest

MANIFEST = "manifest.json"
PIPELINE = "pipeline.joblib"
ARRAYS = "arrays.npz"


def write_files(folder: Path, arrays: Stored, files: Mapping[str, bytes]) -> dict[str, str]:
    """Write the export and the other files, and return their checksums."""
    export = io.BytesIO()
    np.savez_compressed(export, allow_pickle=False, **arrays)
    contents = {ARRAYS: export.getvalue(), **files}
    for name, content in contents.items():
        _write(folder / name, content)
    return {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}


def write_manifest(folder: Path, manifest: Manifest) -> None:
    document = manifest.model_dump_json(indent=1, exclude_computed_fields=True)
    _write(folder / MANIFEST, document.encode() + b"\n")


def _write(path: Path, content: bytes) -> None:
    path.write_bytes(content)
    flush_to_disk(path)


def read_manifest(folder: Path) -> Manifest:
    """The folder's own name and number count, so a model can be renamed by moving it."""
    try:
        document = json.loads(_read(folder, MANIFEST))
        if document["format"] > FORMAT:
            raise damage(folder, f"its format, {document['format']}, needs a newer snowdepth")
        place = {"name": folder.parent.name, "version": int(folder.name)}
        return Manifest.model_validate(document | place)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        raise damage(folder, f"in {MANIFEST}, {field}: {first['msg']}") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise damage(folder, f"{MANIFEST} is cut short or is not a manifest") from error


def read_file(folder: Path, manifest: Manifest, name: str) -> bytes:
    """A file's bytes, once they match the manifest's checksum."""
    if name not in manifest.files or Path(name).name != name:
        raise damage(folder, f"the manifest lists no file {name}")
    content = _read(folder, name)
    if (actual := hashlib.sha256(content).hexdigest()) != manifest.files[name]:
        raise damage(
            folder,
            f"the SHA-256 of {name} is {actual[:12]}, not {manifest.files[name][:12]}; "
            "it was cut short or changed, so copy or train it again",
        )
    return content


def read_arrays(folder: Path, manifest: Manifest) -> Stored:
    try:
        with np.load(io.BytesIO(read_file(folder, manifest, ARRAYS))) as archive:
            return {name: np.asarray(array) for name, array in archive.items()}
    except (ValueError, TypeError, EOFError, OSError, zipfile.BadZipFile, zlib.error) as error:
        raise damage(folder, f"{ARRAYS} is not an archive of plain arrays") from error


def _read(folder: Path, name: str) -> bytes:
    try:
        return (folder / name).read_bytes()
    except OSError as error:
        raise damage(folder, f"cannot read {name} ({error.strerror})") from error


def damage(folder: Path, fault: str) -> DamagedModelError:
    return DamagedModelError(f"{folder.parent.name}@{folder.name} cannot be used: {fault}.")
