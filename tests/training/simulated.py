"""Small simulated tables with a known relation to depth."""

import numpy as np
import pandas as pd

FEATURES = ["coherence", "unwrapped_phase", "elevation"]


def survey(rows=240, seed=0, noise=0.05):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "coherence": random.uniform(0.3, 1, rows),
            "unwrapped_phase": random.uniform(-2, 2, rows),
            "elevation": random.uniform(2900, 3100, rows),
        }
    )
    depth = 1.5 + 0.4 * frame.unwrapped_phase + 0.002 * (frame.elevation - 3000)
    return frame.assign(snow_depth=depth + random.normal(0, noise, rows))
