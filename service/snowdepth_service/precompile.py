"""Fill Numba's cache as part of an install, so that the first start is as quick as later ones.

Building a wheel runs it. In a checkout, run `python -m snowdepth_service.precompile`.
"""

import numpy as np

from snowdepth.retrieval.air import mean_separation, separations
from snowdepth.store.folder import shipped_folder
from snowdepth.tables.warm_up import warm_up as warm_up_tables
from snowdepth_service.monitoring.row_counts import warm_up as warm_up_counts


def precompile() -> None:
    warm_up_tables()
    warm_up_counts()
    separations(*np.zeros((2, 2)))
    for pixels in (np.float64, np.float32):
        mean_separation(*np.zeros((2, 2), pixels), *np.zeros((2, 2)))
    folder = shipped_folder()
    for name in folder.names():
        folder.load(f"{name}@{folder.versions(name)[0]}").warm_up()


if __name__ == "__main__":
    precompile()
