import shutil
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def clone(tmp_path_factory, unavailable):
    """The checkout's files with the modes that umask 077 gives, and nothing that Git ignores."""
    if not (CHECKOUT / ".git").exists():
        unavailable("needs a git checkout")
    copy = tmp_path_factory.mktemp("clone")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0"):
        if (CHECKOUT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy / name)
    subprocess.run(["chmod", "-R", "go-rwx", copy], check=True)
    yield copy
    shutil.rmtree(copy)
