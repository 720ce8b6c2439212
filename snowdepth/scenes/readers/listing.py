"""The files of a folder or a zip, which GDAL reads in place."""

import zipfile
from pathlib import Path
from typing import TypeAlias

Entry: TypeAlias = Path | zipfile.Path


def list_files(folder: Entry) -> dict[str, Entry]:
    """By name. A folder that holds just one other, as HyP3's zips do, stands for that one."""
    # macOS leaves ._NAME and __MACOSX beside what it copies or zips.
    entries = [each for each in folder.iterdir() if not each.name.startswith((".", "__MACOSX"))]
    if len(entries) == 1 and entries[0].is_dir():
        return list_files(entries[0])
    return {each.name: each for each in sorted(entries, key=str) if each.is_file()}


def gdal_name(entry: Entry) -> str:
    if isinstance(entry, zipfile.Path):
        return f"/vsizip/{{{Path(entry.root.filename or '').absolute()}}}/{entry.at}"
    return str(entry)
