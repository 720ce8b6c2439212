"""What GeoParquet and GeoArrow note in a schema: the column of shapes, and its CRS."""

from contextlib import suppress
from typing import Any

import orjson
import pyarrow as pa

_MAX_BYTES = 2**20
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError)


def declared_shapes(schema: pa.Schema) -> tuple[str | None, str | None]:
    """Notes that do not follow the specifications are left unused."""
    with suppress(*_MALFORMED):
        notes = orjson.loads(schema.metadata[b"geo"][:_MAX_BYTES])
        name = str(notes["primary_column"])
        # In GeoParquet no CRS means longitude and latitude, and a null one is unknown.
        return name, _as_text(notes["columns"][name].get("crs", "OGC:CRS84"))
    for field in schema:
        noted = field.metadata or {}
        if noted.get(b"ARROW:extension:name", b"").startswith(b"geoarrow."):
            with suppress(*_MALFORMED):
                notes = orjson.loads(noted[b"ARROW:extension:metadata"][:_MAX_BYTES])
                return field.name, _as_text(notes["crs"])
            return field.name, None
    return None, None


def _as_text(crs: Any) -> str | None:
    if isinstance(crs, dict) and "id" in crs:
        return f"{crs['id']['authority']}:{crs['id']['code']}"
    return crs if crs is None or isinstance(crs, str) else orjson.dumps(crs).decode()
