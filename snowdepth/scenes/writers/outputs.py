"""Where a result may be written: under a name that suits its format, and never over an input."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from snowdepth.addresses import is_address, local_path
from snowdepth.atomic import atomic_output
from snowdepth.errors import OutputError
from snowdepth.scenes.layer import File
from snowdepth.scenes.readers.raster import bounded_cache
from snowdepth.scenes.readers.raster_source import split_band

GEOTIFF, NETCDF, PNG = "a GeoTIFF", "NetCDF", "a PNG"
_SUFFIXES = {GEOTIFF: (".tif", ".tiff"), NETCDF: (".nc",), PNG: (".png",)}


class MapFiles(NamedTuple):
    map: Path
    picture: Path
    draft: Path  # of the map
    # `draw(save, ...)` calls `save(the picture's draft, ...)` while the map is being finished.
    draw: Callable[..., None]


@contextmanager
def map_files(
    output: File, formats: Iterable[str], inputs: Iterable[object], *, overwrite: bool
) -> Iterator[MapFiles]:
    """A map and the picture beside it, which take their places if the block ends well."""
    sources, drawings = list(inputs), []
    path = output_path(output, "A map", formats, sources)
    check_output(picture := path.with_suffix(".png"), sources)
    with (
        bounded_cache(),
        atomic_output(path, overwrite=overwrite) as draft,
        atomic_output(picture, overwrite=overwrite) as picture_draft,
        ThreadPoolExecutor(1) as pool,
    ):

        def draw(save: Callable[..., None], *arguments: Any, **options: Any) -> None:
            drawings.append(pool.submit(save, picture_draft, *arguments, **options))

        yield MapFiles(path, picture, draft, draw)
        for drawing in drawings:
            drawing.result()


def output_path(output: File, what: str, formats: Iterable[str], inputs: Iterable[object]) -> Path:
    path, allowed = local_path(output), {name: _SUFFIXES[name] for name in formats}
    if not any(path.suffix.lower() in suffixes for suffixes in allowed.values()):
        endings = " or ".join(suffixes[0] for suffixes in allowed.values())
        raise OutputError(f"{what} is {' or '.join(allowed)}, so {path} must end in {endings}.")
    check_output(path, inputs)
    return path


def check_output(path: Path, inputs: Iterable[object]) -> None:
    """An input may be [NAME=]FILE[:BAND]. Those that are not files are passed over."""
    for source in inputs:
        if isinstance(source, str | Path) and path.exists():
            for text in (str(source), str(source).partition("=")[2]):
                file = Path(split_band(text)[0])
                if not is_address(text) and file.is_file() and path.samefile(file):
                    raise OutputError(f"{path} is one of the inputs. Give the output another name.")
