"""Logs: one JSON object a line, on standard error."""

import logging
import os
import queue
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import orjson

WARNINGS_A_SECOND = 10
MAX_WAITING_LINES = 10_000
_FLUSH_SECONDS = 0.5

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


class _NeverBlocking(logging.Handler):
    """A thread does the writing, so that a pipe which nobody reads costs lines and not answers."""

    def __init__(self, everything: bool) -> None:
        super().__init__()
        self.setFormatter(_JsonLines())
        if not everything:
            self.addFilter(_FewWarnings())
        self._lines: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._taken = self._written = self._lost = 0
        threading.Thread(target=self._write, name="log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        if self._taken - self._written >= MAX_WAITING_LINES:
            self._lost += 1
            return
        if self._lost:
            vars(record).setdefault("fields", {})["lines_lost"], self._lost = self._lost, 0
        self._taken += 1
        self._lines.put(self.format(record))

    def flush(self) -> None:
        deadline = time.monotonic() + _FLUSH_SECONDS
        while self._written < self._taken and time.monotonic() < deadline:
            time.sleep(0.005)

    def _write(self) -> None:
        while True:
            rest = self._lines.get().encode() + b"\n"
            # Not sys.stderr, whose lock a stuck write would keep from the exit.
            with suppress(OSError):
                while rest:
                    rest = rest[os.write(2, rest) :]
            self._written += 1


def start_logging(*, everything: bool) -> None:
    """For a process of our own, where libraries' warnings take the same form as our lines."""
    logging.basicConfig(handlers=[_NeverBlocking(everything)], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    _logger.setLevel(logging.INFO)


def log_unless_configured(*, everything: bool) -> None:
    """In someone else's process, their handlers get our records, with the details in `fields`."""
    if not _logger.hasHandlers():
        _logger.addHandler(_NeverBlocking(everything))
        _logger.setLevel(logging.INFO)


def log(
    message: str, level: int = logging.INFO, cause: BaseException | None = None, **fields: Any
) -> None:
    _logger.log(level, message, exc_info=cause, extra={"fields": fields})
