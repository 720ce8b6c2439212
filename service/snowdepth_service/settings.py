"""The app's settings. Each is a keyword of create_app, a SNOWDEPTH_* variable and a flag."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, FilePath, PositiveInt, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from snowdepth.errors import SnowdepthError

MIB = 2**20


def _split_keys(given: Any) -> tuple[str, ...]:
    keys = tuple(filter(None, map(str.strip, given.split(",") if type(given) is str else given)))
    if not all(re.fullmatch("[!-~]+", key) for key in keys):
        raise SnowdepthError("An API key has a space or a character that is not ASCII.")
    return keys


class Settings(BaseSettings):
    """A field with a description gets a flag. Keys have none, as others can read a command line."""

    model_config = SettingsConfigDict(
        env_prefix="SNOWDEPTH_", env_ignore_empty=True, hide_input_in_errors=True
    )

    models_dir: str | Path | None = None
    api_keys: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_keys)] = Field(
        (), repr=False
    )
    api_keys_file: FilePath | None = Field(None, description="A file of keys, one a line.")
    allow_anonymous: bool = Field(False, description="Answer anyone, with no key.")
    max_body_mib: PositiveInt = Field(256, description="The largest body, as sent or expanded.")
    max_rows: PositiveInt = Field(2_000_000, description="The most rows in one request.")
    max_work_mib: PositiveInt = Field(512, description="Bodies that a worker holds at once.")
    max_map_mib: PositiveInt = Field(4096, description="The largest upload for a map.")
    max_map_pixels: PositiveInt = Field(200_000_000, description="Of a map, or of one layer.")
    max_maps: PositiveInt = Field(2, description="Maps that a worker makes at once.")
    stall_seconds: PositiveInt = Field(30, description="How long a transfer may stand still.")
    drift_seconds: PositiveInt = Field(3600, description="How far back drift looks.")
    access_log: bool = Field(False, description="Log every request, not only those that fail.")

    @model_validator(mode="after")
    def _gather_keys(self) -> Self:
        if file := self.api_keys_file:
            lines = file.read_text("utf-8-sig", "replace").splitlines()
            listed = _split_keys(",".join(x for x in lines if not x.lstrip().startswith("#")))
            if not listed:
                raise SnowdepthError(f"{file} holds no keys. Put one on each line.")
            self.api_keys += listed
        if self.api_keys and self.allow_anonymous:
            raise SnowdepthError("Keys are set, and anonymous access is allowed too. Choose one.")
        return self
