"""Files that appear whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from snowdepth.errors import OutputError
from snowdepth.wording import option


@contextmanager
def atomic_output(path: Path, *, overwrite: bool) -> Iterator[Path]:
    """Yield a hidden path beside `path`, and rename it to `path` if the block ends well."""
    if path.is_dir():
        raise OutputError(f"{path} is a folder. Give the name of a file.")
    if path.exists() and not path.is_file():
        # A device or a pipe, such as /dev/stdout, must be written to and never replaced.
        yield path
        return
    if path.exists() and not overwrite:
        raise OutputError(f"{path} exists. Pass {option('overwrite', True)} to replace it.")
    final = path.resolve()
    # Writers take the format from the name, so the draft ends as the file does, .json.gz included.
    draft = final.with_name(f".partial-{secrets.token_hex(6)}{''.join(path.suffixes[-2:])}")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror}.") from error
    try:
        yield draft
        flush_to_disk(draft)
        draft.replace(final)
    finally:
        draft.unlink(missing_ok=True)


def flush_to_disk(path: Path) -> None:
    """Without this, a power cut can leave a renamed file that is empty."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())
