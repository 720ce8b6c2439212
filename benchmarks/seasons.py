"""How right and how honest `season` is on SIMULATED winters: python -m benchmarks.seasons"""

import tempfile
from pathlib import Path

import click

from tests.retrieval.winters import CASES, season_errors, summarise


@click.command()
@click.option("--first-seed", default=1000)
@click.option("--seeds", default=60)
def main(first_seed, seeds):
    print("| Case | RMSE, mm | Coverage | Near | Far | Answered |\n|---|---|---|---|---|---|")
    for name, case in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            chosen = range(first_seed, first_seed + seeds)
            runs = [season_errors(Path(folder, str(seed)), seed, **case) for seed in chosen]
        rmse, *shares = summarise(runs).values()
        print(
            f"| {name} | {1000 * rmse:.1f} | {' | '.join(f'{x:.0%}' for x in shares)} |", flush=True
        )


if __name__ == "__main__":
    main()
