"""Which scene a table or a model comes from."""

from pydantic import BaseModel, ConfigDict


class Provenance(BaseModel):
    """Whatever is known of the grid and the interferogram."""

    model_config = ConfigDict(frozen=True)

    grid_spacing: float | None = None  # m
    sensor: str | None = None
    wavelength: float | None = None  # m
    dates: tuple[str, ...] = ()  # ISO 8601; a month, such as 2017-02, where the day is not known
    simulated: bool = False
