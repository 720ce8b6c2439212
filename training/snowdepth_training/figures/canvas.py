"""The look that all figures share, and their encoding."""

import io
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

INK, GREY, PALE = "#1b2733", "#66727e", "#e3e8ed"
BLUE, ORANGE = "#1f6aa5", "#c8570b"
# At this width, 10-point text is still legible when a figure is shrunk to fit a phone.
WIDTH, HEIGHT = 5.0, 4.0  # inches
# For the caption of a figure whose axes owe nothing to the model.
SHARED_AXES = " Every model of this table has these axes."

STYLE: dict[str, Any] = {
    "figure.dpi": 160,
    "font.size": 10,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 8),
    "grid.color": PALE,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
}


class Plot(NamedTuple):
    figure: Figure
    title: str
    caption: str


def new_figure(width: float = WIDTH, height: float = HEIGHT) -> Figure:
    figure = Figure((width, height))
    FigureCanvasAgg(figure)
    return figure


def add_axes(
    figure: Figure,
    *,
    left: float = 0.75,
    right: float = 0.2,
    bottom: float = 0.55,
    top: float = 0.15,
) -> Axes:
    """Axes inside margins given in inches. A layout engine would double the time to draw."""
    width, height = figure.get_size_inches()
    size = (width - left - right) / width, (height - bottom - top) / height
    axes = figure.add_axes((left / width, bottom / height, *size))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    return axes


def png(figure: Figure) -> bytes:
    """A palette PNG, which is a third of the size of a full-colour one."""
    canvas = FigureCanvasAgg(figure)
    pixels, size = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
    picture = Image.frombytes("RGB", size, pixels, "raw", "RGBX")
    picture = picture.quantize(96, Image.Quantize.FASTOCTREE)
    # The quantizer averages white with the faintest edges, which would grey the background.
    palette = np.array(picture.getpalette(), np.uint8).reshape(-1, 3)
    palette[palette.min(axis=1) >= 250] = 255
    picture.putpalette(palette.tobytes())
    file = io.BytesIO()
    picture.save(file, "PNG")
    return file.getvalue()
