"""Answer a table of any length a block at a time, while the next is read and the last written."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from snowdepth.answers import STATUS_NAMES, by_status
from snowdepth.arrays import Array
from snowdepth.errors import FeatureError
from snowdepth.features.checks import ColumnCheck
from snowdepth.inference.causes import Cause, describe_withheld
from snowdepth.inference.model import Model
from snowdepth.tables.formats import JSON_FORMATS, Format, output_format
from snowdepth.tables.read import join_blocks
from snowdepth.tables.table import Table
from snowdepth.tables.values import read_values, stated_factors
from snowdepth.tables.write import (
    depths_added,
    encode_answers,
    save_pieces,
    styled_for,
)
from snowdepth.threads import allowed_cores, on_threads

# One thread reads, and it cannot feed more than about this many.
_MAX_THREADS = 8


class _Answered(NamedTuple):
    pieces: list[Any]
    check: ColumnCheck
    factors: list[float]
    statuses: Array
    causes: Array


class TableSummary(NamedTuple):
    statuses: dict[str, int]
    withheld: str  # what caused most of it and what to do, if any row has no depth


def answer_blocks(
    model: Model,
    blocks: Iterable[Table],
    output: Path | BinaryIO,
    *,
    extrapolate: bool = False,
    explain: bool = False,
    overwrite: bool = False,
    read_again: Iterable[Table] | None = None,
) -> TableSummary:
    """Write the answers to a file, atomically, or as CSV to a stream.

    A column in the wrong unit is refused before anything is written, if the first block shows it.
    As a sound table can start with many bad rows, `read_again` then has the last word.
    """
    format = output_format(output) if isinstance(output, Path) else Format.CSV
    statuses = np.zeros(len(STATUS_NAMES), np.int64)
    causes = np.zeros((len(Cause), len(model.features)), np.int64)

    def answer(table: Table) -> _Answered:
        values = read_values(table, model.features)
        check = ColumnCheck(model.features)
        check.add(values)
        # JSON is one block however long it is, so it has to spread over the cores by itself.
        threads = 0 if table.format in JSON_FORMATS or format is Format.JSON else 1
        situation = model.guard.situate(table)
        answers = model.answer(values, situation, extrapolate=extrapolate, threads=threads)
        styled = styled_for(output, table) if isinstance(output, Path) else table
        explanation = model.explain(values, answers, situation) if explain else None
        return _Answered(
            list(encode_answers(styled, depths_added(answers, model, explanation), format)),
            check,
            stated_factors(table, model.features),
            answers.counts(),
            model.reasons.count(values, answers, situation),
        )

    def pieces(answered: Iterable[_Answered]) -> Iterator[Any]:
        check, factors = ColumnCheck(model.features), []
        for number, block in enumerate(answered):
            check.merge(block.check)
            if number == 0:
                _verify_start(check, factors := block.factors, model, read_again)
            statuses[:] += block.statuses
            causes[:] += block.causes
            yield from block.pieces
        check.verify(factors)

    blocks = [join_blocks(blocks)] if format is Format.JSON else blocks
    # Explaining spreads each block over the cores by itself.
    threads = 1 if explain else min(allowed_cores(), _MAX_THREADS)
    with on_threads(answer, blocks, threads=threads, ahead=threads) as answered:
        save_pieces(output, pieces(answered), overwrite=overwrite)
    withheld = describe_withheld(causes, model.manifest.features, int(statuses.sum()))
    return TableSummary(by_status(statuses), withheld)


def _verify_start(
    check: ColumnCheck, factors: list[float], model: Model, whole: Iterable[Table] | None
) -> None:
    try:
        check.verify(factors)
    except FeatureError:
        if whole is None:
            raise
        check = ColumnCheck(model.features)
        for table in whole:
            check.add(read_values(table, model.features))
        check.verify(factors)
