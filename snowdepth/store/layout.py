"""Where things are in a model folder, on a disk or in a bucket.

default                the default model's name
NAME/1/, NAME/2/ ...   immutable versions; the highest is current ...
NAME/current.json      ... unless this pins another, until the next one is published
"""

import json
import re
from typing import NamedTuple, Self

DEFAULT_FILE = "default"
PIN_FILE = "current.json"
# No separator and no leading dot, so a name can never lead out of the folder.
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
VERSION = re.compile(r"[1-9][0-9]{0,8}")


class Pin(NamedTuple):
    """`version` is current until one above `through` appears."""

    version: int
    through: int

    @classmethod
    def read(cls, content: bytes) -> Self:
        """Raises ValueError if it is not a pin."""
        match json.loads(content):
            case {"version": int(version), "through": int(through)}:
                return cls(version, through)
        raise ValueError("not a pin")

    def __str__(self) -> str:
        return json.dumps(self._asdict())
