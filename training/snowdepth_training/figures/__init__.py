"""Pictures of a model and its rows, stored with the version."""

from matplotlib import style

from snowdepth.inference.manifest import Figure
from snowdepth_training.figures import accuracy, fitting, rows, tree
from snowdepth_training.figures.canvas import STYLE, png
from snowdepth_training.figures.inputs import FigureInputs
from snowdepth_training.figures.labels import Labels

# In the order of the report. Each gives None where the model has nothing of the kind to show.
_PLOTS = {
    "predicted.png": accuracy.predicted_against_observed,
    "residuals.png": accuracy.residuals,
    "coverage.png": accuracy.coverage_by_depth,
    "importances.png": fitting.importances,
    "coefficients.png": fitting.coefficients,
    "tree.png": tree.top_of_tree,
    "losses.png": fitting.loss_curves,
    "matrix.png": rows.scatterplot_matrix,
    "folds.png": rows.fold_map,
}


def draw_figures(inputs: FigureInputs) -> list[tuple[Figure, bytes]]:
    """Each picture's entry in the manifest, and its file."""
    figures = []
    # "default" sets aside the user's matplotlibrc, so that the same inputs give the same bytes.
    with style.context(["default", STYLE]):
        for file, draw in _PLOTS.items():
            labels = Labels(inputs.manifest)
            if plot := draw(inputs, labels):
                caption = plot.caption + labels.key()
                figures.append(
                    (Figure(file=file, title=plot.title, caption=caption), png(plot.figure))
                )
    return figures
