"""Logs: one JSON object a line, on standard error."""

import logging
import sys
from datetime import UTC, datetime
from typing import Any

import orjson

_logger = logging.getLogger("snowdepth")


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "pid": record.process,
            "message": record.getMessage().strip(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        # A file's name can hold bytes that are not text.
        for name, value in line.items():
            if isinstance(value, str):
                line[name] = value.encode(errors="replace").decode()
        return orjson.dumps(line).decode()


def start_logging() -> None:
    """Libraries' warnings take the same form as our own lines."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    _logger.setLevel(logging.INFO)


def log(
    message: str, level: int = logging.INFO, cause: BaseException | None = None, **fields: Any
) -> None:
    _logger.log(level, message, exc_info=cause, extra={"fields": fields})
