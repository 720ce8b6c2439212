"""Small simulated models with known answers, published with no training."""

import numpy as np

from snowdepth.features.provenance import Provenance
from snowdepth.features.quantities import quantity
from snowdepth.inference.applicability import export_applicability
from snowdepth.inference.intervals import export_intervals
from snowdepth.inference.manifest import (
    ColumnSummary,
    Histogram,
    Manifest,
    TrainingData,
    Validation,
)
from snowdepth.predictors.polynomial import export_polynomial
from snowdepth.predictors.scaling import export_scaling
from snowdepth.scores import Scores
from snowdepth.store.folder import named_folder
from snowdepth.store.publishing import publish

DATES = ("2020-02-01", "2020-02-12")
RADAR = {"amplitude": 0.2, "coherence": 0.85, "unwrapped_phase": -8.8, "incidence_angle": 0.8}


def summary(name, centre):
    return ColumnSummary(
        name=name,
        unit=quantity(name).unit,
        min=centre - 0.1,
        max=centre + 0.1,
        mean=centre,
        std=0.05,
        quartiles=(centre - 0.05, centre, centre + 0.05),
        histogram=Histogram(edges=[centre], counts=[50, 50]),
    )


def publish_fake(path, name="fake", *, depth=1.0, centre=RADAR, export=None, files=None, **fields):
    """Gives `depth` +- 0.25 at `centre`, and rises 1, 2, 3... m per unit of each feature in turn.

    Rows further than 1 from `centre` are outside. `export` replaces arrays, and `fields` replace
    parts of the manifest.
    """
    count, middle = len(centre), np.array(list(centre.values()))
    scores = Scores(rmse=0.15, r2=0.8, mape=12, mae=0.1, bias=0, rows=100)
    manifest = Manifest(
        name=name,
        family="linear",
        created="2027-01-01T00:00:00Z",
        features=[summary(*each) for each in centre.items()],
        target=summary("snow_depth", depth),
        scores=scores,
        beats_mean=True,
        validation=Validation(
            scheme="consecutive-rows",
            description="simulated",
            folds=5,
            random_split=scores,
            mean_baseline=scores.model_copy(update={"rmse": 0.5, "r2": 0.0}),
            interval_coverage=0.9,
            interval_width=0.5,
            outside_share=0.01,
        ),
        importances=dict.fromkeys(centre, 1 / count),
        recipe={},
        seed=0,
        data=TrainingData(name="simulated", sha256="0" * 64, rows=100, dropped={}),
        scene=Provenance(dates=DATES),
        libraries={},
    ).model_copy(update=fields)
    scaling = export_scaling(count, subtract=middle)
    arrays = {
        **export_polynomial(scaling, np.eye(count), np.arange(1, count + 1), depth),
        **export_applicability(middle, np.ones(count), np.zeros((1, count)), 1.0),
        **export_intervals(0.25),
        **(export or {}),
    }
    return publish(named_folder(path), manifest, arrays, files or {})
