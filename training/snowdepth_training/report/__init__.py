"""One self-contained HTML file on one model or several, made from their stored versions alone."""

import json
import math
from collections.abc import Callable, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from snowdepth.inference.intervals import LEVEL
from snowdepth.inference.manifest import ColumnSummary, Manifest
from snowdepth.scores import MAPE_FLOOR
from snowdepth.store.folder import ModelFolder
from snowdepth_training.report.gallery import galleries

_SCHEMES = {
    "spatial-blocks": "Spatial blocks",
    "consecutive-rows": "Consecutive rows",
    "held-out-table": "A held-out table",
}
# Models that agree in these fields share one table of statistics.
_TABLE = {"data", "features", "target", "scene"}


def render_report(folder: ModelFolder, references: Sequence[str] = ()) -> str:
    """The report on each NAME or NAME@VERSION, in that order; with none, on the default model."""
    versions = dict.fromkeys(map(folder.resolve, references or [""]))
    manifests = {
        f"{name}@{version}": folder.manifest(f"{name}@{version}") for name, version in versions
    }
    models = list(manifests.values())
    templates = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        statistics=_statistics,
        count="{:,}".format,
        percent="{:.1%}".format,
        json=lambda value: json.dumps(value, indent=2, ensure_ascii=False),
    )
    return templates.get_template("report.html").render(
        models=models,
        scopes=_group(models, lambda model: [model.holds_for]),
        notes=_group(models, lambda model: model.notes),
        flattered=[model for model in models if _is_flattered(model)],
        descriptions=_group(models, lambda model: [model.validation.description]),
        tables=_group(models, lambda model: [model.model_dump_json(include=_TABLE)]).values(),
        galleries=galleries(folder, manifests),
        comparable=len({_test_of(model) for model in models}) == 1,
        schemes=_SCHEMES,
        level=f"{LEVEL:.0%}",
        mape_floor=MAPE_FLOOR,
    )


def _is_flattered(model: Manifest) -> bool:
    random_split = model.validation.random_split
    return random_split is not None and random_split.rmse < model.scores.rmse


def _test_of(model: Manifest) -> tuple[object, ...]:
    """Scores can be ranked only if they were taken on the same rows, held out in the same way."""
    validation = model.validation
    folds = validation.scheme, validation.folds, validation.block_size
    return model.data.sha256, model.scores.rows, model.target.mean, *folds


def _group(
    models: Sequence[Manifest], statements: Callable[[Manifest], Sequence[str]]
) -> dict[str, list[Manifest]]:
    """The models that each statement holds for, so that the report makes it once."""
    groups: dict[str, list[Manifest]] = {}
    for model in models:
        for statement in statements(model):
            groups.setdefault(statement, []).append(model)
    return groups


def _statistics(column: ColumnSummary) -> list[str]:
    """Mean, standard deviation and the five-number summary, to three digits of the spread."""
    numbers = (column.mean, column.std, column.min, *column.quartiles, column.max)
    if not 1e-4 <= column.std < 1e9:
        return [f"{number:.6g}" for number in numbers]
    decimals = max(2 - math.floor(math.log10(column.std)), 0)
    return [f"{number:.{decimals}f}" for number in numbers]
