"""A network as a Keras or TensorFlow Lite file: raw features in, metres out."""

import contextlib
import io
import warnings
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from snowdepth.arrays import Array, Stored
from snowdepth.atomic import atomic_output
from snowdepth.inference.applicability import Applicability
from snowdepth.kernels.dense import ACTIVATIONS
from snowdepth.predictors.network import Layer
from snowdepth.store import versions
from snowdepth.store.folder import ModelFolder, open_version
from snowdepth_training.errors import PipelineError
from snowdepth_training.export.arrays import TOLERANCES
from snowdepth_training.networks.tensorflow import (
    load_tensorflow,
    native_logs_hidden,
    require_tensorflow,
)


def write_network(folder: ModelFolder, reference: str, path: Path, *, overwrite: bool) -> float:
    """Write the file, open it again, and return its largest gap from our own depths, in metres."""
    if (write := {".keras": _write_keras, ".tflite": _write_lite}.get(path.suffix)) is None:
        raise PipelineError(f"{path} must end in .keras or .tflite.")
    version = folder.version_path(reference)
    ours = open_version(version)
    stored = versions.read_arrays(version, ours.manifest)
    if str(stored["kind"]) != "network":
        raise PipelineError(
            f"{ours.name} is not a network, so it has no Keras form. "
            f"Its scikit-learn pipeline is {version / versions.PIPELINE}."
        )
    require_tensorflow("Exporting a network")
    # The files take float32, so both sides are given the same rounded rows.
    rows = Applicability(stored, len(ours.features)).typical_rows().T.astype(np.float32, order="C")
    expected = ours.answer(rows.T.astype(np.float64), extrapolate=True).snow_depth
    with atomic_output(path, overwrite=overwrite) as draft:
        load_tensorflow()
        quiet = contextlib.redirect_stdout(io.StringIO())
        with native_logs_hidden(), quiet, warnings.catch_warnings(action="ignore"):
            depth = write(_whole_network(stored), draft, rows)
        gap = float(np.nanmax(np.abs(depth[:, 0] - expected)))
        if not (gap <= TOLERANCES["network"] and np.isfinite(depth).all()):
            raise PipelineError(f"{path} was not written, as it is off by up to {gap:.2g} m.")
    return gap


def _whole_network(stored: Stored) -> Any:
    """Built of standard layers alone, so that it opens without snowdepth."""
    _, keras = load_tensorflow()
    from snowdepth_training.networks.dense import keras_network

    subtract, divide, multiply, add = stored["scaling"]
    slope = multiply / divide
    # Subtracting first keeps float32's digits for a feature such as elevation.
    centre = (subtract - add / slope).astype(np.float32)
    remainder = (centre - subtract) * slope + add
    weight, offset = stored["output"].tolist()
    layers = [
        keras.Input((len(slope),), name="features"),
        keras.layers.Rescaling(1.0, (-centre).tolist()),
        keras.layers.Rescaling(slope.tolist(), remainder.tolist()),
        *keras_network(_layers(stored)).layers,
        keras.layers.Rescaling(weight, offset),
        keras.layers.ReLU(name="snow_depth"),
    ]
    return keras.Sequential(layers)


def _layers(stored: Stored) -> list[Layer]:
    """The reverse of export_network, so that no pickle has to be opened."""
    shapes = [(units, inputs + 1) for inputs, units in pairwise(stored["widths"])]
    blocks = np.split(stored["weights"], np.cumsum(np.prod(shapes, axis=1))[:-1])
    return [
        Layer(rows[:, :-1].T, rows[:, -1], ACTIVATIONS[activation])
        for rows, activation in zip(
            map(np.reshape, blocks, shapes), stored["activations"], strict=True
        )
    ]


def _write_keras(network: Any, path: Path, rows: Array) -> Array:
    _, keras = load_tensorflow()
    network.save(path)
    return np.asarray(keras.saving.load_model(path)(rows))


def _write_lite(network: Any, path: Path, rows: Array) -> Array:
    tf, _ = load_tensorflow()
    path.write_bytes(tf.lite.TFLiteConverter.from_keras_model(network).convert())
    lite = tf.lite.Interpreter(model_content=path.read_bytes())
    (source,), (result,) = lite.get_input_details(), lite.get_output_details()
    lite.resize_tensor_input(source["index"], rows.shape)
    lite.allocate_tensors()
    lite.set_tensor(source["index"], rows)
    lite.invoke()
    return np.asarray(lite.get_tensor(result["index"]))
