"""A bucket's whole versions, copied to this machine, where they are read as any model folder is."""

import hashlib
import json
import os
import shutil
import time
from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from snowdepth.atomic import flush_to_disk
from snowdepth.errors import ModelFolderError
from snowdepth.store.bucket import Bucket
from snowdepth.store.layout import DEFAULT_FILE, NAME, PIN_FILE, VERSION, Pin
from snowdepth.store.versions import MANIFEST

# In a version, what the bucket's listing said of it. At the top, its time is the last sync's.
_STAMP = ".synced"
_DOWNLOADS = 4


class Mirror:
    """Any number of processes may share it."""

    def __init__(self, address: str) -> None:
        self.bucket = Bucket(address)
        key = hashlib.sha256(self.bucket.identity.encode()).hexdigest()[:16]
        self.path = user_cache_path("snowdepth") / "mirrors" / key
        self._work = self.path / ".work"

    def age(self) -> float | None:
        """Seconds since it was last known to match the bucket."""
        try:
            return max(0, time.time() - (self.path / _STAMP).stat().st_mtime)
        except OSError:
            return None

    def sync(self, *, may_be_empty: bool = False) -> None:
        """If it fails, the mirror keeps what it had."""
        with self.bucket.trying("read"):
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            with FileLock(self.path / ".lock"):
                shutil.rmtree(self._work, ignore_errors=True)
                self._work.mkdir()
                listing = self.bucket.listing()
                versions = _versions_in(listing)
                if not (versions or may_be_empty):
                    raise ModelFolderError(
                        f"The model folder {self.bucket.address} holds no models. Train into it, "
                        "or name another."
                    )
                self._follow(listing, versions)
                shutil.rmtree(self._work)
                (self.path / _STAMP).touch()

    def _follow(self, listing: Mapping[str, str], versions: dict[str, dict[str, str]]) -> None:
        pin_keys = {f"{place.partition('/')[0]}/{PIN_FILE}" for place in versions}
        choices = [key for key in (*sorted(pin_keys), DEFAULT_FILE) if key in listing]
        with ThreadPoolExecutor(_DOWNLOADS) as pool:
            whole = list(pool.map(self._download, versions, versions.values()))
            contents = dict(zip(choices, pool.map(self.bucket.read, choices), strict=True))
        arrived = [place for place, is_new in zip(versions, whole, strict=True) if is_new]
        # The service reads meanwhile. In this order, it never meets a choice of what is not there
        # yet, nor a version without the pin that holds it back.
        pinned = set()
        for key in pin_keys & contents.keys():
            with suppress(ValueError):
                pinned.add(key.replace(f"/{PIN_FILE}", f"/{Pin.read(contents[key]).version}"))
        for place in pinned.intersection(arrived):
            self._install(place)
        for key in pin_keys:
            self._set(key, contents.get(key))
        for place in sorted(set(arrived) - pinned, key=lambda each: -int(Path(each).name)):
            self._install(place)
        self._set(DEFAULT_FILE, contents.get(DEFAULT_FILE))
        for local in list(self.path.glob("[!.]*/[1-9]*")):
            if (place := f"{local.parent.name}/{local.name}") not in versions:
                self._discard(place)

    def _download(self, place: str, files: dict[str, str]) -> bool:
        """Into the work folder, unless the mirror has it already or it is not whole yet."""
        stamp = json.dumps(files, sort_keys=True)
        with suppress(OSError):
            held = self.path / place
            if (held / _STAMP).read_text() == stamp and files.keys() <= set(os.listdir(held)):  # noqa: PTH208
                return False
        manifest = self.bucket.read(f"{place}/{MANIFEST}")
        # Other tools copy files in any order. A bad manifest is mirrored, to show as damaged.
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            if not files.keys() >= set(json.loads(manifest)["files"]):
                return False
        draft = self._work / place
        draft.mkdir(parents=True)
        for file in files:
            content = manifest if file == MANIFEST else self.bucket.read(f"{place}/{file}")
            (draft / file).write_bytes(content)
            flush_to_disk(draft / file)
        (draft / _STAMP).write_text(stamp)
        return True

    def _install(self, place: str) -> None:
        (self.path / place).parent.mkdir(exist_ok=True)
        self._discard(place)
        (self._work / place).rename(self.path / place)

    def _discard(self, place: str) -> None:
        with suppress(FileNotFoundError):
            (self.path / place).rename(self._work / f".{place.replace('/', '@')}")

    def _set(self, key: str, content: bytes | None) -> None:
        path, draft = self.path / key, self._work / ".choice"
        if content is None:
            path.unlink(missing_ok=True)
        elif not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(exist_ok=True)
            draft.write_bytes(content)
            draft.replace(path)


def _versions_in(listing: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """Each NAME/VERSION that has a manifest, and its files. No other key becomes a local path."""
    versions: dict[str, dict[str, str]] = defaultdict(dict)
    for key, stamp in listing.items():
        match key.split("/"):
            case [name, version, file] if name != DEFAULT_FILE:
                if NAME.fullmatch(name) and VERSION.fullmatch(version) and NAME.fullmatch(file):
                    versions[f"{name}/{version}"][file] = stamp
    return {place: files for place, files in versions.items() if MANIFEST in files}
