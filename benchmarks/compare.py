"""Time snowdepth and its peers in turn, for `make bench`. The method is in docs/performance.md."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import click

from benchmarks import (
    basins,
    change,
    command_line,
    explain,
    limits,
    map_request,
    operation,
    python_api,
    scene,
    serving,
)

PARTS = {
    "python": python_api,
    "explain": explain,
    "http": serving,
    "cli": command_line,
    "operation": operation,
    "limits": limits,
    "scene": scene,
    "change": change,
    "map-request": map_request,
    "basins": basins,
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--peers", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--out", type=click.Path(path_type=Path), default="benchmarks/out")
@click.option("--rounds", default=3)
def main(parts, peers, out, rounds):
    if not (shutil.which("wrk") and shutil.which("taskset")):
        raise click.ClickException("The benchmarks need Linux and wrk (apt-get install wrk).")
    out.mkdir(parents=True, exist_ok=True)
    python = peers.absolute() / "bin/python"
    for part in parts or PARTS:
        print(f"## {part}", flush=True)
        PARTS[part].run(SimpleNamespace(peer_python=python, out=out.absolute(), rounds=rounds))


if __name__ == "__main__":
    main()
