"""Logs: one JSON object a line, on standard error."""

import logging
import sys
from datetime import UTC, datetime
from typing import Any

import orjson

WARNINGS_A_SECOND = 10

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


class _FewWarnings(logging.Filter):
    """Any stranger can cause a warning, and must not be able to fill the disk with them."""

    _second, _seen = 0, 0

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno != logging.WARNING:
            return True
        if (second := int(record.created)) != self._second:
            self._second, self._seen = second, 0
        self._seen += 1
        return self._seen <= WARNINGS_A_SECOND


def start_logging(*, everything: bool) -> None:
    """Libraries' warnings take the same form as our own lines."""
    handler = logging.StreamHandler(sys.stderr)
    if not everything:
        handler.addFilter(_FewWarnings())
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    _logger.setLevel(logging.INFO)


def log(
    message: str, level: int = logging.INFO, cause: BaseException | None = None, **fields: Any
) -> None:
    _logger.log(level, message, exc_info=cause, extra={"fields": fields})
