"""`snowdepth predict` on two cores, start-up included."""

import pyarrow as pa
import pyarrow.csv

from benchmarks.processes import SNOWDEPTH, on_cores, timed
from benchmarks.reference import FEATURES, radar_rows, subject
from benchmarks.results import US, Results


def write_csv(path, rows: int):
    block = min(rows, 1_000_000)
    with pyarrow.csv.CSVWriter(path, pa.schema(dict.fromkeys(FEATURES, pa.float64()))) as writer:
        for seed in range(rows // block):
            writer.write(pa.table(list(radar_rows(block, seed).T), names=FEATURES))


def run(bench):
    results = Results()
    folder = subject("reference-forest", bench.out, bench.peer_python)
    source, target = bench.out / "rows.csv", bench.out / "answers.csv"
    ours = [*SNOWDEPTH, "predict", source, "--models-dir", folder / "models", "-o", target]
    theirs = [bench.peer_python, "-m", "benchmarks.peers.predict_csv", folder, source, target]
    for rows in (1000, 2_000_000, 20_000_000):
        write_csv(source, rows)
        contenders = {US: ours, "pandas + scikit-learn": theirs} if rows < 1e7 else {US: ours}
        for _ in range(bench.rounds):
            for contender, command in contenders.items():
                seconds, peak = timed(on_cores("0,1", *command))
                target.unlink()
                results.add(f"predict, {rows:,}-row CSV", "s", contender, seconds)
                if contender == US and rows > 1000:
                    results.add(f"predict, {rows:,}-row CSV, peak memory", "MiB", US, peak)
    source.unlink()
    for _ in range(bench.rounds):
        results.add("snowdepth --help", "s", US, timed([*SNOWDEPTH, "--help"])[0])
    results.print()
