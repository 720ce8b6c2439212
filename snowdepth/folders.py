"""The files of a folder or a zip, which GDAL reads in place."""

import zipfile
from pathlib import Path
from typing import TypeAlias

Entry: TypeAlias = Path | zipfile.Path
_BEYOND_GDAL = (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)


def list_files(folder: Entry) -> dict[str, Entry]:
    """By name, of the folder that this one stands for."""
    files = [each for each in _entries(innermost(folder)) if each.is_file()]
    # In a zip from Windows PowerShell, the folder is part of each name, up to a backslash.
    folders = {each.name[: each.name.rfind("\\") + 1] for each in files}
    start = len(folders.pop()) if len(folders) == 1 else 0
    return {each.name[start:]: each for each in files}


def innermost(folder: Entry) -> Entry:
    """A folder that holds just one other, as many zips do, stands for that one."""
    entries = _entries(folder)
    return innermost(entries[0]) if len(entries) == 1 and entries[0].is_dir() else folder


def _entries(folder: Entry) -> list[Entry]:
    # macOS leaves ._NAME and __MACOSX beside what it copies or zips.
    kept = (each for each in folder.iterdir() if not each.name.startswith((".", "__MACOSX")))
    return sorted(kept, key=str)


def gdal_name(entry: Entry) -> str:
    if isinstance(entry, zipfile.Path):
        if any(each.compress_type in _BEYOND_GDAL for each in entry.root.infolist()):
            raise zipfile.BadZipFile("It is compressed with bzip2 or LZMA. Unzip it first.")
        inside = entry.at.replace("\\", "/")
        return f"/vsizip/{{{Path(entry.root.filename or '').absolute()}}}/{inside}"
    return str(entry)
