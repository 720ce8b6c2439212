"""JSON, or JSON Lines, to named columns."""

import codecs
import re

from snowdepth.tables.formats import Format, Limits
from snowdepth.tables.json.envelopes import from_document
from snowdepth.tables.json.parse import parse_json
from snowdepth.tables.table import Table

# No string can hold a line break, so this is never in a single document.
_BETWEEN_OBJECTS = re.compile(rb"\}(?=[ \t]*[\r\n]\s*\{)")
_OBJECT_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{")


def read_json(body: bytes, limits: Limits, as_lines: bool = False) -> Table:
    """`as_lines` is for a lone object that is said to be JSON Lines."""
    may_be_lines = (as_lines or b"\n" in body or b"\r" in body) and _OBJECT_START.match(body)
    if is_lines := may_be_lines and (as_lines or _BETWEEN_OBJECTS.search(body)):
        breaks = max(body.count(b"\n"), body.count(b"\r"))
        limits.check(rows=min(breaks, body.count(b"}")), size=len(body))
        body = b"[%b]" % _BETWEEN_OBJECTS.sub(b"},", body.removeprefix(codecs.BOM_UTF8))
    table = from_document(parse_json(body, limits), limits, len(body))
    limits.check_names(table.names, table.rows)
    if is_lines:
        table.format = Format.JSON_LINES
    return table
