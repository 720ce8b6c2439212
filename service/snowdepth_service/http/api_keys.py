"""API keys, and the paths that need none."""

import os
import re
import secrets
from collections.abc import Sequence
from hmac import compare_digest
from pathlib import Path

from snowdepth.errors import SnowdepthError

PROBES = ("/healthz", "/readyz", "/v2/health/live", "/v2/health/ready")
# /openapi.json tells a caller with no key nothing about the folder.
_OPEN_PATHS = frozenset((*PROBES, "/", "/docs", "/openapi.json", "/favicon.ico"))
_OPEN_FOLDERS = ("/page/", "/docs/")


def configured_keys(file: Path | None) -> tuple[str, ...]:
    """Keys have no flag of their own, as any user of a machine can read a command line."""
    keys = _split(os.environ.get("SNOWDEPTH_API_KEYS", ""), "SNOWDEPTH_API_KEYS")
    if file is None:
        return keys
    lines = file.read_text("utf-8-sig", "replace").splitlines()
    listed = _split(",".join(x for x in lines if not x.lstrip().startswith("#")), str(file))
    if not listed:
        raise SnowdepthError(f"{file} holds no keys. Put one on each line.")
    return keys + listed


def _split(text: str, source: str) -> tuple[str, ...]:
    keys = tuple(filter(None, map(str.strip, text.split(","))))
    if not all(re.fullmatch("[!-~]+", key) for key in keys):
        raise SnowdepthError(f"A key in {source} has a space or a character that is not ASCII.")
    return keys


def new_key() -> str:
    return secrets.token_hex(24)


def is_open(path: str) -> bool:
    return path in _OPEN_PATHS or path.startswith(_OPEN_FOLDERS)


class Keys:
    def __init__(self, keys: Sequence[str]) -> None:
        self._keys = [key.encode() for key in keys]

    def admit(self, authorization: bytes) -> bool:
        """Whether the header carries a key, or none is needed."""
        if not self._keys:
            return True
        given = authorization[7:].lstrip()
        matches = 0
        # compare_digest takes a time that depends only on the length of its second argument.
        for key in self._keys:
            matches += compare_digest(key, given)
        return matches > 0 and authorization[:7].lower() == b"bearer "
