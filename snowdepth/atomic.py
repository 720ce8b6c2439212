"""Files that appear whole or not at all.

A draft is written in a hidden folder beside its file, under a lock that the system lets go of when
the writer dies. That is how a later run tells what a killed one left from work in progress.
"""

import os
import re
import secrets
import shutil
import socket
import stat
import time
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from snowdepth.errors import OutputError
from snowdepth.wording import option

# On a shared disk, a lock may not be seen from another machine, so a draft's folder names its own.
_HOST = f"{zlib.crc32(socket.gethostname().encode()):08x}"
_WORKSPACE = re.compile(r"\.partial-([0-9a-f]{8})-[0-9a-f]{12}")
_LOCK = "lock"
_IDLE_SECONDS = 7 * 24 * 3600


@contextmanager
def atomic_output(path: Path, *, overwrite: bool) -> Iterator[Path]:
    """Yield a hidden path, and rename it to `path` if the block ends well.

    Scratch files may go beside the draft, and are removed with it.
    """
    if path.is_dir():
        raise OutputError(f"{path} is a folder. Give the name of a file.")
    if path.exists() and not path.is_file():
        # A device or a pipe, such as /dev/stdout, must be written to and never replaced.
        yield path
        return
    replace_it = f"Pass {option('overwrite', True)} to replace it."
    if path.exists() and not overwrite:
        raise OutputError(f"{path} exists. {replace_it}")
    final = path.resolve()
    workspace = final.with_name(f".partial-{_HOST}-{secrets.token_hex(6)}")
    # Writers take the format from the name, so the draft ends as the file does, .json.gz included.
    draft = workspace / f"draft{''.join(path.suffixes[-2:])}"
    with ExitStack() as stack:
        with _writing(path):
            _remove_abandoned(final.parent)
            workspace.mkdir(0o700)
            stack.callback(shutil.rmtree, workspace, ignore_errors=True)
            with suppress(OSError, NotImplementedError):  # a file system with no locks
                stack.enter_context(_locked(workspace))
            draft.touch()
        yield draft
        with _writing(path):
            flush_to_disk(draft)
            if overwrite:
                _keep_access(final, draft)
                draft.replace(final)
            elif not _rename_if_free(draft, final):
                raise OutputError(f"{path} was written by another run meanwhile. {replace_it}")


def flush_to_disk(path: Path) -> None:
    """Without this, a power cut can leave a renamed file that is empty."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror}.") from error


def _rename_if_free(draft: Path, final: Path) -> bool:
    """Of several runs that race for one name, exactly one gets it."""
    try:
        try:
            final.hardlink_to(draft)
        except OSError:
            # The name is taken, or the file system has no links, as FAT and many shares have none.
            final.touch(exist_ok=False)
            draft.replace(final)
    except FileExistsError:
        return False
    return True


def _keep_access(old: Path, draft: Path) -> None:
    """Whoever could read the old file can read the new one, and nobody else."""
    if not old.exists():
        return
    before = old.stat()
    mode = stat.S_IMODE(before.st_mode)
    with suppress(OSError, AttributeError):  # Only root may give a file away. Windows has no chown.
        os.chown(draft, -1, before.st_gid)
        os.chown(draft, before.st_uid, -1)
    if draft.stat().st_gid != before.st_gid:
        mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    if mode != stat.S_IMODE(draft.stat().st_mode):
        draft.chmod(mode)


def _locked(workspace: Path) -> AbstractContextManager[object]:
    # Imported here so that commands which write nothing do not wait for it.
    from filelock import FileLock

    return FileLock(workspace / _LOCK, timeout=0, thread_local=False)


def _remove_abandoned(folder: Path) -> None:
    """Remove the drafts whose writer is gone."""
    for workspace in folder.glob(".partial-*"):
        with suppress(OSError, NotImplementedError):  # locked, gone, or another user's
            if workspace.is_symlink() or not (named := _WORKSPACE.fullmatch(workspace.name)):
                continue
            inside = list(workspace.rglob("*"))
            written = max(each.lstat().st_mtime for each in (workspace, *inside))
            # A writer takes its lock before it makes its draft.
            was_locked = named[1] == _HOST and workspace / _LOCK in inside and len(inside) > 1
            if was_locked or time.time() - written > _IDLE_SECONDS:
                with _locked(workspace):
                    shutil.rmtree(workspace)
