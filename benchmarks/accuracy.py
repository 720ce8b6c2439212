"""Every family's default recipe on the two real tables, for docs/accuracy.md.

python -m benchmarks.accuracy [FAMILY ...]
"""

import sys
from dataclasses import replace

import numpy as np

from snowdepth.scores import score
from snowdepth_training.data.folds import FOLDS
from snowdepth_training.data.rows import read_rows
from snowdepth_training.fitting.cross_validation import cross_validate, mean_baseline
from snowdepth_training.fitting.families import FAMILIES
from snowdepth_training.fitting.fit import fit
from snowdepth_training.fitting.recipes import make_recipe
from snowdepth_training.tutorials.reproduction import SPLITS, tutorial_rows
from snowdepth_training.uncertainty.intervals import calibrate, conformal_quantile
from snowdepth_training.versions.build import FoldedRows

HEADINGS = (
    "Model",
    "Tutorial split",
    "Plain folds",
    "Headline",
    "Coverage by third, %",
    "Width, m",
    "Against constant",
)


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def interval_cells(folded, held_out):
    observed = folded.rows.depth
    intervals = calibrate(folded.rows.values, observed, held_out, folded.folds, folded.area)
    covered = (intervals.lower <= observed) & (observed <= intervals.upper)
    thirds = (covered[rows].mean() for rows in np.array_split(np.argsort(held_out), 3))
    # The constant interval also stops at zero depth.
    half = conformal_quantile(np.abs(observed - held_out))
    constant = np.mean(half + np.minimum(half, held_out))
    width = np.mean(intervals.upper - intervals.lower)
    coverage = " / ".join(f"{100 * share:.1f}" for share in thirds)
    return coverage, f"{width:.3f}", f"{width / constant - 1:+.1%}"


def main():
    print_row(*HEADINGS)
    print_row(*["---"] * len(HEADINGS))
    for table, split in SPLITS.items():
        folded = FoldedRows(read_rows(table))
        every, (training, test) = folded.examples, tutorial_rows(table, split)
        plain = replace(every, fold=np.arange(len(every.depth)) * FOLDS // len(every.depth))
        means = score(test.depth, np.full_like(test.depth, training.depth.mean()))
        baselines = (means, mean_baseline(plain), mean_baseline(every))
        print_row(f"`{table}`, the mean", *(f"{each.rmse:.4f}" for each in baselines), "", "", "")
        for family in sys.argv[1:] or FAMILIES:
            recipe = make_recipe({"family": family})
            held_out = in_plain = cross_validate(recipe, every, lambda: None).depth
            if (plain.fold != every.fold).any():
                in_plain = cross_validate(recipe, plain, lambda: None).depth
            scores = (
                score(test.depth, fit(recipe, training)(test.values)),
                score(every.depth, in_plain),
                score(every.depth, held_out),
            )
            errors = (f"{each.rmse:.4f}" for each in scores)
            print_row(f"`{table}-{family}`", *errors, *interval_cells(folded, held_out))


if __name__ == "__main__":
    main()
