"""What the service and the process that maps tell each other."""

from pathlib import Path

from pydantic import BaseModel, Field

MAP, PICTURE = "map.out.tif", "map.out.png"  # no upload's name has two dots


class MapJob(BaseModel):
    version_path: Path
    products: list[str]
    layers: dict[str, str]
    spacing: float | None
    extrapolate: bool
    transfer: bool
    max_pixels: int
    max_bytes: int


class Summary(BaseModel):
    model: str
    version: int
    pixels: dict[str, int] = Field(description="By status")
    notes: list[str]


class Refusal(BaseModel):
    kinds: list[str] = Field(description="The names of the error's class and of its bases")
    message: str
    features: list[str] = []
