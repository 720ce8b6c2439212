"""Everything that goes into a version, made ready before the model folder is touched."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import joblib
import numpy as np

from snowdepth.arrays import Array, Floats, Stored
from snowdepth.features.derivations import derivation_named
from snowdepth.features.quantities import TARGET
from snowdepth.inference.manifest import Manifest, Validation
from snowdepth.scores import score
from snowdepth.store.versions import PIPELINE
from snowdepth_training.data.folds import make_folds
from snowdepth_training.data.rows import Rows
from snowdepth_training.figures import draw_figures
from snowdepth_training.figures.inputs import FigureInputs
from snowdepth_training.fitting.cross_validation import HeldOut, mean_baseline
from snowdepth_training.fitting.fit import Examples
from snowdepth_training.uncertainty.applicability import Area, fit_area
from snowdepth_training.uncertainty.ground import fit_growth, training_ground
from snowdepth_training.uncertainty.intervals import calibrate
from snowdepth_training.versions import card
from snowdepth_training.versions.model_details import model_details


@dataclass(frozen=True)
class BuiltVersion:
    manifest: Manifest
    arrays: Stored
    files: dict[str, bytes]


class FoldedRows:
    """One table and its folds, which every model of it shares."""

    def __init__(self, rows: Rows, block_size: float | None = None) -> None:
        self.rows = rows
        self.folds = make_folds(rows.values, rows.depth, rows.metres(), block_size)
        self.examples = Examples(rows.features, rows.values, rows.depth, self.folds.of_row)

    @cached_property
    def area(self) -> Area:
        return fit_area(self.rows.values, self.folds)

    def build_version(
        self,
        pipeline: Any,
        export: Stored,
        held_out: HeldOut,
        *,
        notes: Sequence[str],
        scheme: dict[str, Any] | None = None,
        refit: Callable[[Array, Array], Floats] | None = None,
        **identity: Any,
    ) -> BuiltVersion:
        """`identity` is the manifest's name, family, recipe, seed and libraries.

        `scheme` replaces the account of the folds, for a model that was not fitted on them.
        `refit(training, test)` fits a model that was again, and gives its depths for other rows.
        """
        rows, folds = self.rows, self.folds
        intervals = calibrate(rows.values, rows.depth, held_out.depth, folds, self.area)
        scores, baseline = score(rows.depth, held_out.depth), mean_baseline(self.examples)
        covered = (intervals.lower <= rows.depth) & (rows.depth <= intervals.upper)
        scheme = scheme or {
            "scheme": "spatial-blocks" if folds.block_size else "consecutive-rows",
            "description": f"{folds.description}, with identical rows kept together",
            "folds": folds.count,
            "block_size": folds.block_size,
        }
        ground = None
        if refit and (metres := rows.metres()) is not None:
            growth = fit_growth(metres, rows.depth, intervals.upper - held_out.depth, refit)
            ground = training_ground(rows, growth)
        manifest = Manifest(
            created=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
            features=list(map(card.summarise, rows.features, rows.values)),
            target=card.summarise(TARGET, rows.depth),
            scores=scores,
            beats_mean=card.beats_mean(scores, baseline),
            notes=[*card.skill_notes(scores, baseline), *card.data_notes(rows), *notes],
            validation=Validation(
                random_split=held_out.random_split,
                mean_baseline=baseline,
                interval_coverage=covered.mean(),
                interval_width=np.mean(intervals.upper - intervals.lower),
                outside_share=self.area.outside_share,
                **scheme,
            ),
            importances=card.shares(rows.features, held_out.losses_without),
            data=rows.data,
            scene=rows.scene,
            derived=list(filter(None, map(derivation_named, rows.features))),
            pairs=rows.pairs,
            ground=ground,
            **identity,
        )
        figures = draw_figures(
            FigureInputs(
                manifest=manifest,
                values=rows.values,
                observed=rows.depth,
                held_out=held_out.depth,
                lower=intervals.lower,
                upper=intervals.upper,
                fold=folds.of_row,
                coordinates=rows.coordinates,
                coordinate_names=rows.coordinate_names,
                **model_details(pipeline, export, rows),
            )
        )
        pickle = io.BytesIO()
        joblib.dump(pipeline, pickle, compress=("xz", 1))
        return BuiltVersion(
            manifest.model_copy(update={"figures": [figure for figure, _ in figures]}),
            {**export, **self.area.stored, **intervals.stored},
            {PIPELINE: pickle.getvalue(), **{figure.file: png for figure, png in figures}},
        )
