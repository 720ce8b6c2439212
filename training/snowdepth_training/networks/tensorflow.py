"""Loading TensorFlow and Keras, which are optional and noisy."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from snowdepth.errors import MissingExtraError


def require_tensorflow(work: str) -> None:
    """Takes no time, so it can be asked before any work is done."""
    if not (find_spec("tensorflow") and find_spec("keras")):
        raise MissingExtraError(work, "train")


@contextmanager
def native_logs_hidden() -> Iterator[None]:
    """TensorFlow's C++ writes some lines straight to standard error, whatever its log level."""
    sys.stderr.flush()
    kept = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        sys.stderr.flush()
        os.dup2(kept, 2)
        os.close(kept)


@cache
def load_tensorflow() -> tuple[Any, Any]:
    """The tensorflow and keras modules."""
    require_tensorflow("A network")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    with native_logs_hidden():
        import keras
        import tensorflow as tf
    tf.get_logger().setLevel("ERROR")
    return tf, keras


def network_libraries() -> dict[str, str]:
    tf, keras = load_tensorflow()
    return {"tensorflow": tf.__version__, "keras": keras.__version__}
