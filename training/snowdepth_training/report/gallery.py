"""The stored figures of several models, arranged so that like stands beside like."""

import base64
import io
from collections.abc import Mapping
from dataclasses import dataclass

from PIL import Image

from snowdepth.inference.manifest import Figure, Manifest
from snowdepth.store.folder import ModelFolder


@dataclass(frozen=True)
class Picture:
    figure: Figure
    address: str
    size: tuple[int, int]
    models: list[str]


def galleries(folder: ModelFolder, manifests: Mapping[str, Manifest]) -> list[list[Picture]]:
    """A gallery for each kind of figure that differs between the models, then one of the rest.

    A picture that is the same for several models, such as their scatterplot matrix, appears once.
    """
    kinds: dict[str, dict[tuple[bytes, str], Picture]] = {}
    for reference, manifest in manifests.items():
        for figure in manifest.figures:
            content = folder.read_file(reference, figure.file)
            pictures = kinds.setdefault(figure.title, {})
            picture = pictures.setdefault((content, figure.caption), _embed(figure, content))
            picture.models.append(manifest.reference)
    alike = [list(pictures.values()) for pictures in kinds.values()]
    rest = [pictures[0] for pictures in alike if len(pictures) == 1]
    return [pictures for pictures in alike if len(pictures) > 1] + ([rest] if rest else [])


def _embed(figure: Figure, content: bytes) -> Picture:
    address = f"data:image/png;base64,{base64.b64encode(content).decode()}"
    return Picture(figure, address, Image.open(io.BytesIO(content)).size, [])
