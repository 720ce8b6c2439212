"""How long work says where it has got to."""

from collections.abc import Callable
from typing import TypeAlias

# Told the step's name, how much of it is done, and of how much.
Progress: TypeAlias = Callable[[str, int, int], None]


def no_progress(step: str, done: int, total: int) -> None:
    pass
