"""Shortcuts to a first answer that a command may take in its own process, and a library may not."""

import importlib
import sys


def import_numba_lightly() -> None:
    """No kernel calls BLAS, and Numba looks for it by importing much of SciPy."""
    if (blas := "scipy.linalg.cython_blas") not in sys.modules:
        sys.modules[blas] = None  # type: ignore[assignment]
        try:
            importlib.import_module("numba.np.arraymath")
        finally:
            del sys.modules[blas]
