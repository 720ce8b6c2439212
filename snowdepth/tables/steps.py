"""How the parts of a parsing kernel are compiled."""

from typing import cast

import numba

from snowdepth.kernels.jit import Function


def step(function: Function) -> Function:
    """A part of a kernel that takes arrays, allocates none, and is called for every token.

    With `inlined`, Numba counts references to the arrays at each call, which triples a scan's time.
    """
    return cast(Function, numba.njit(function, _nrt=False, forceinline=True, error_model="numpy"))
