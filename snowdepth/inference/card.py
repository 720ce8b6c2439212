"""A model's card, for Jupyter."""

from snowdepth.display import card
from snowdepth.inference.manifest import Manifest


def model_card(manifest: Manifest) -> str:
    validation, data, scores = manifest.validation, manifest.data, manifest.scores
    notes = [manifest.holds_for, *manifest.notes]
    facts = {
        "trained on": f"{data.rows:,} rows of {data.name}. {data.credit or ''}",
        "held-out RMSE": f"{scores.rmse:.3f} m, where always giving the mean depth scores "
        f"{validation.mean_baseline.rmse:.3f} m",
        "90% interval": f"held {validation.interval_coverage:.1%} of held-out rows, and was "
        f"{validation.interval_width:.2f} m wide on average",
        "validation": validation.description,
        "features": [
            {
                "name": each.name,
                "unit": each.unit,
                "min": each.min,
                "median": each.quartiles[1],
                "max": each.max,
                "importance": f"{manifest.importances.get(each.name, 0):.0%}",
            }
            for each in manifest.features
        ],
    }
    return card(f"{manifest.reference} ({manifest.family})", notes, facts)
