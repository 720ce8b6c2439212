"""What every worker is told. The defaults and their help are with the flags, in cli.py."""

from dataclasses import dataclass, field

from snowdepth.store.folder import ModelFolder

MIB = 2**20


@dataclass(frozen=True)
class Settings:
    folder: ModelFolder
    api_keys: tuple[str, ...] = field(repr=False)
    workers: int
    max_body_mib: int
    max_rows: int
    max_work_mib: int
    stall_seconds: int
    drain_seconds: int
    drift_seconds: int
    access_log: bool
