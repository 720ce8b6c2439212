"""Telling an address, such as s3://bucket/key, from a path on this machine."""

import os
import re
from pathlib import Path

from snowdepth.errors import AddressError

# One letter is a Windows drive. A Path folds the two slashes, so known schemes count with one.
_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]+://|(s3a?|gs|az|abfss?|https?|ftp):[/\\]", re.IGNORECASE)


def is_address(given: str | os.PathLike[str]) -> bool:
    return bool(_ADDRESS.match(os.fspath(given)))


def local_path(given: str | os.PathLike[str]) -> Path:
    """Path() alone would make a folder named `s3:` of an address, and what went there is lost."""
    if is_address(given):
        raise AddressError(
            f"{without_secrets(os.fspath(given))} is an address, and this takes a path on this "
            "machine. Copy the file to or from there yourself. Only a raster that is read, and the "
            "model folder, can be an address."
        )
    return Path(given).expanduser()


def without_secrets(text: str) -> str:
    """A message, less the passwords and signed queries of the addresses in it."""
    return re.sub(r"(://)(?:[^/\s@]*:[^/\s@]*@)?([^\s?]*)(?:\?[^\s'\"]*)?", r"\1\2", text)
