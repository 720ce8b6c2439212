"""Simulated inputs with known properties, for drawing figures with no training."""

import numpy as np

from snowdepth.predictors.scaling import export_scaling
from snowdepth.predictors.trees import Tree, export_trees
from snowdepth_training.figures import draw_figures
from snowdepth_training.figures.inputs import FigureInputs
from tests.fakes import publish_fake

MARKUP = '<img src=x onerror="document.title=1">'
# Each would break out of one of HTML, a shell, mathtext, a JavaScript object or the figures' font.
ODD_NAMES = (MARKUP, "it's $(echo no) `echo no` \\", "$\\bad{x$", "__proto__", "积雪")


def export_forest(trees, scaler, **options):
    scaling = export_scaling(len(scaler.mean_), subtract=scaler.mean_, divide=scaler.scale_)
    nodes = [
        Tree(t.feature, t.threshold, t.children_left, t.children_right, t.value.ravel())
        for t in (tree.tree_ for tree in trees)
    ]
    return export_trees(scaling, nodes, **{"weight": 1 / len(trees), **options})


def simulated_inputs(manifest, rows=500, **fields):
    """Depth follows the first feature, with errors of 0.1 m and intervals that hold 90%."""
    random = np.random.default_rng(0)
    noise = random.normal(size=(len(manifest.features), rows))
    values = np.array([[each.mean] for each in manifest.features]) + 0.05 * noise
    predicted = 1.5 + 0.3 * noise[0]
    coordinates = random.uniform(0, 3000, (2, rows)) + np.array([[743_000], [4_324_000]])
    defaults = {
        "values": values,
        "observed": predicted + random.normal(0, 0.1, rows),
        "held_out": predicted,
        "lower": predicted - 0.1645,
        "upper": predicted + 0.1645,
        "fold": (coordinates[0] // 500 + 2 * (coordinates[1] // 500)).astype(int) % 5,
        "coordinates": coordinates,
        "coordinate_names": ("easting", "northing"),
    }
    return FigureInputs(manifest, **{**defaults, **fields})


def publish_with_figures(path, name, inputs=None, **options):
    """A fake model, published with the figures of simulated rows."""
    manifest = publish_fake(path.with_name(f"{path.name}-without-figures"), name, **options)
    drawn = draw_figures(simulated_inputs(manifest, **(inputs or {})))
    files = {figure.file: content for figure, content in drawn}
    return publish_fake(path, name, figures=[each for each, _ in drawn], files=files, **options)
