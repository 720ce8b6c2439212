"""The OpenAPI schema, with examples that work for the models being served."""

import csv
import io
from copy import deepcopy
from typing import Any

from fastapi import FastAPI

from snowdepth.features.quantities import TARGET
from snowdepth_service.models.cache import ServedModel
from snowdepth_service.models.catalog import Listing
from snowdepth_service.routes import change
from snowdepth_service.routes.open_inference.tensors import InferenceRequest


def schema_with_examples(app: FastAPI, listing: Listing | None) -> dict[str, Any]:
    """With no listing, the schema says how to get the examples."""
    schema = deepcopy(app.openapi())
    # FastAPI never sees this body, as the route reads its bytes.
    inference = InferenceRequest.model_json_schema(ref_template="#/components/schemas/{model}")
    schema["components"]["schemas"] |= {**inference.pop("$defs"), "InferenceRequest": inference}
    if listing is None:
        schema["info"]["description"] += "\n\n**Press Authorize and give a key to get examples.**"
    elif served := listing.by_reference.get(None) or next(iter(listing.current.values()), None):
        for path, operations in schema["paths"].items():
            for operation in operations.values():
                _add_examples(operation, path, served)
    return schema


def _add_examples(operation: dict[str, Any], path: str, served: ServedModel) -> None:
    model, row = served.model, served.example
    values = {"model": model.name, "name": model.name, "version": str(model.version)}
    if figures := model.manifest.figures:
        values["file"] = figures[0].file
    for parameter in operation.get("parameters", ()):
        if parameter["name"] in values:
            parameter["example"] = values[parameter["name"]]
    if "application/json" not in (content := operation.get("requestBody", {}).get("content", {})):
        return
    if path.endswith("/infer"):
        inputs = [
            {"name": name, "shape": [1], "datatype": "FP64", "data": [value]}
            for name, value in row.items()
        ]
        content["application/json"]["example"] = {"inputs": inputs}
        return
    if path.endswith("/evaluate"):
        row = {**row, TARGET: round(model.manifest.target.mean, 2)}
    columns = change.EXAMPLE if path == "/change" else {x: [row[x]] * 2 for x in row}
    rows = [dict(zip(columns, each, strict=True)) for each in zip(*columns.values(), strict=True)]
    bodies = {"one row": row} if path != "/change" else {}
    examples = {**bodies, "a list of rows": rows, "columns": columns}
    content["application/json"]["examples"] = {x: {"value": examples[x]} for x in examples}
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows([columns, *map(dict.values, rows)])
    content["text/csv"]["example"] = table.getvalue()
