"""Time one runtime on one subject, in its own process: RUNTIME SUBJECT ROWS...

Prints the seconds that a call takes at each size. It runs in our environment and in the peers'.
"""

import json
import sys
import time
import warnings
from pathlib import Path

import numpy as np

from benchmarks.peers import runtimes


def open_runtime(runtime: str, subject: Path):
    """The call to time, and the untimed conversion of rows to the form that it likes best."""
    if runtime != "snowdepth":
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        kind = np.float64 if runtime == "scikit_learn" else np.float32
        return getattr(runtimes, runtime)(subject), lambda rows: rows.astype(kind)

    import pandas as pd

    import snowdepth

    model = snowdepth.load(subject.name, subject / "models")
    return model.predict, lambda rows: pd.DataFrame(rows, columns=model.features)


def main(runtime: str, subject: Path, sizes: list[int]):
    predict, prepare = open_runtime(runtime, subject)
    rows = np.load(subject / "rows.npy")
    seconds = []
    for size in sizes:
        predict(prepare(rows[-min(size, 10_000) :]))
        calls = []
        for first in range(0, len(rows) - size, size):  # no row is asked for twice
            batch = prepare(rows[first : first + size])
            started = time.perf_counter()
            predict(batch)
            calls.append(time.perf_counter() - started)
            if sum(calls) > 0.5 or len(calls) == 2000:
                break
        seconds.append(float(np.median(calls)))
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), list(map(int, sys.argv[3:])))
