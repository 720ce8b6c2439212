"""Parts of the OpenAPI schema that several routes share."""

from typing import Annotated, Any

from fastapi import Path, Query

from snowdepth.tables.formats import Format
from snowdepth_service.http.errors import documented

Extrapolate = Annotated[bool, Query(description="Give numbers also where the status is `outside`")]
Reference = Annotated[str, Path(description="NAME or NAME@VERSION")]
MODEL_REFUSALS = documented(404, 409, 503)
BODY_REFUSALS = MODEL_REFUSALS | documented(408, 413, 415)
BINARY = {"schema": {"type": "string", "format": "binary"}}
TABLE_REPLY = {"content": {format.value: BINARY for format in Format if format is not Format.JSON}}


def _rows(cell: dict[str, Any]) -> dict[str, Any]:
    row = {"type": "object", "additionalProperties": cell}
    columns = {"type": "object", "additionalProperties": {"type": "array", "items": cell}}
    return {"anyOf": [row, {"type": "array", "items": row}, columns]}


TABLE_BODY = {
    "requestBody": {
        "required": True,
        "description": "One object, a list of objects, an object of lists, what pandas' "
        "to_json or an MLflow client gives, or a table's bytes. Features are matched by name, "
        "and other columns are allowed.",
        "content": {
            Format.JSON.value: {"schema": _rows({"type": ["number", "string", "null"]})},
            Format.CSV.value: {"schema": {"type": "string"}},
            Format.JSON_LINES.value: {"schema": {"type": "string"}},
            Format.ARROW.value: BINARY,
            Format.PARQUET.value: BINARY,
            "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": BINARY,
            "application/vnd.oasis.opendocument.spreadsheet": BINARY,
        },
    }
}
