"""The usual script: SUBJECT IN.csv OUT.csv."""

import sys
from pathlib import Path

import pandas as pd

from benchmarks.peers import runtimes

if __name__ == "__main__":
    table = pd.read_csv(sys.argv[2])
    table["snow_depth"] = runtimes.scikit_learn(Path(sys.argv[1]), jobs=2)(table)
    table.to_csv(sys.argv[3], index=False)
