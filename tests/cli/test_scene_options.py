import numpy as np
import pandas as pd
import pytest

from tests.scenes.rasters import grid_at, run, write_gunw, write_raster


@pytest.mark.parametrize(("flags", "phase"), [((), -9.3), (("--corrections", "none"), -8.8)])
def test_sample_subtracts_the_screens_that_are_asked_for(tmp_path, flags, phase):
    screen = {"ionospherePhaseScreen": np.full((6, 8), 0.5, np.float32)}
    gunw, table = write_gunw(tmp_path / "a.h5", changes=screen), tmp_path / "rows.csv"
    lidar = write_raster(tmp_path / "lidar.tif", np.ones((6, 8)), grid_at(80))
    assert run("sample", gunw, *flags, "--target", lidar, "-o", table).exit_code == 0
    assert pd.read_csv(table).unwrapped_phase.tolist() == pytest.approx([phase] * 48)
