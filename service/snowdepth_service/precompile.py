"""Fill Numba's cache as part of an install, so that the first start is as quick as later ones.

Building a wheel runs it. In a checkout, run `python -m snowdepth_service.precompile`.
"""

from tempfile import TemporaryDirectory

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
    _read_a_scene()


def _read_a_scene() -> None:
    """Resampling, smoothing and terrain, which each container's first map would wait for."""
    # Imported last, so that a machine on which GDAL will not load still gets the other kernels.
    from snowdepth.scenes.derived import Features
    from snowdepth.scenes.derived_names import derivations_for
    from snowdepth.scenes.scene import open_scene
    from snowdepth.scenes.simulation.pair import simulate_scene

    with TemporaryDirectory() as folder:
        simulate_scene(folder, size=(16, 16))
        with open_scene(folder, spacing=12) as scene:
            derived = derivations_for(scene, "slope,position,unwrapped_phase_local_100m")
            names = [*scene.layers, *(each.name for each in derived)]
            Features(scene, derived).read(names, scene.grid.whole)


if __name__ == "__main__":
    precompile()
