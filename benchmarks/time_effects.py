"""Time one explainer on one subject, in its own process: RUNTIME SUBJECT ROWS

Prints the CPU seconds, and saves the effects. It runs in our environment and in the peers'.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np

from benchmarks.peers import runtimes


def ours(subject: Path):
    import pandas as pd

    import snowdepth

    model = snowdepth.load(subject.name, subject / "models")

    def explain(rows):
        frame = pd.DataFrame(rows, columns=model.features)
        return model.predict(frame, explain=True, extrapolate=True).filter(like="effect_").values

    return explain


def with_shap(runtime: str, subject: Path):
    import joblib
    import shap

    warnings.filterwarnings("ignore", "X does not have valid feature names")
    background = np.load(subject / "background.npy")
    if runtime == "tree":
        *steps, forest = (step for _, step in joblib.load(subject / "pipeline.joblib").steps)

        def scaled(rows):
            for step in steps:
                rows = step.transform(rows)
            return rows

        masker = shap.maskers.Independent(scaled(background), len(background))
        trees = shap.TreeExplainer(forest, masker, feature_perturbation="interventional")
        return lambda rows: trees.shap_values(scaled(rows), check_additivity=False)
    predict = getattr(runtimes, runtime)(subject)
    kind = np.float64 if runtime == "scikit_learn" else np.float32
    exact = shap.ExactExplainer(
        lambda rows: np.ravel(predict(rows.astype(kind))).clip(0),
        shap.maskers.Independent(background, len(background)),
    )
    return lambda rows: exact(rows, silent=True).values


def main(runtime: str, subject: Path, count: int):
    explain = ours(subject) if runtime == "snowdepth" else with_shap(runtime, subject)
    rows = np.load(subject / "rows.npy")
    explain(rows[-1:])
    started = time.process_time()
    effects = explain(rows[:count])
    print(time.process_time() - started)
    np.save(subject / f"effects-{runtime}.npy", effects)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
