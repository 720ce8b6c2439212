"""The short way for the commonest request: one good row of JSON, posted to /predict.

Such a row costs less to answer than ASGI and a task cost to set up. Whatever is at all unusual,
and so every error, is left to the route. Rows that arrive in the same turn of the event loop share
one call to the model, and none waits for another.
"""

import asyncio
import logging
from collections.abc import Callable
from time import perf_counter
from typing import NamedTuple

import numpy as np

from snowdepth.answers import Answers
from snowdepth.arrays import Values
from snowdepth.errors import SnowdepthError
from snowdepth.features.checks import screen
from snowdepth.tables.formats import Format
from snowdepth.tables.json.read import read_json
from snowdepth.tables.table import Table
from snowdepth.tables.values import read_values
from snowdepth.tables.write import write_answers
from snowdepth_service.http.calls import request_id
from snowdepth_service.http.errors import error_body, refusal_for
from snowdepth_service.http.negotiation import accepted_format, declared_format
from snowdepth_service.models.cache import Served
from snowdepth_service.monitoring.logs import log
from snowdepth_service.routes.predict import read_options
from snowdepth_service.service import Service

# Sends a status, header lines and a JSON body.
Respond = Callable[[int, bytes, bytes], None]
_JSON = Format.JSON


class _Row(NamedTuple):
    table: Table
    values: Values
    id: bytes
    started: float
    respond: Respond


class LoneRows:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._waiting: dict[tuple[Served, bool], list[_Row]] = {}

    def take(self, url: bytes, headers: dict[bytes, bytes], body: bytes, respond: Respond) -> bool:
        """Whether this POST will be answered here. If not, nothing has been done about it."""
        started, service = perf_counter(), self._service
        path, _, query = url.partition(b"?")
        if (
            path != b"/predict"
            or b"content-encoding" in headers
            or service.settings.access_log
            or not service.keys.admit(headers.get(b"authorization", b""))
            or len(body) > 4096
            or body[:1] != b"{"
        ):
            return False
        try:
            table = read_json(body, service.workload.limits)
            reference, extrapolate = read_options(query)
            served = service.catalog.at_hand(reference)
            if not (served and service.can_run_inline(served)):
                return False
            declared_format(headers.get(b"content-type", b""), body)
            format = accepted_format(headers.get(b"accept", b""), _JSON)
            values = read_values(table, served.model.features)
        except SnowdepthError:
            return False
        if format is not _JSON or not table.single or screen(values, served.model.limits)[1]:
            return False
        if not self._waiting:
            asyncio.get_running_loop().call_soon(self.answer)
        row = _Row(table, values, request_id(headers), started, respond)
        self._waiting.setdefault((served, extrapolate), []).append(row)
        return True

    def answer(self) -> None:
        """Answer every row that has been taken."""
        waiting, self._waiting = self._waiting, {}
        for (served, extrapolate), rows in waiting.items():
            try:
                status, lines, bodies = 200, served.header_lines, _bodies(served, extrapolate, rows)
            except Exception as error:  # the route would answer and log it in the same way
                refusal = refusal_for(error)
                status, lines = refusal.status, b""
                bodies = [error_body(refusal, row.id) for row in rows]
                for row in rows:
                    log("request", logging.ERROR, error, request_id=row.id.decode(), status=status)
            for row, body in zip(rows, bodies, strict=True):
                row.respond(status, b"%bx-request-id: %b\r\n" % (lines, row.id), body)
                self._service.traffic.record("/predict", status, perf_counter() - row.started)


def _bodies(served: Served, extrapolate: bool, rows: list[_Row]) -> list[bytes]:
    model, alone = served.model, len(rows) == 1
    values = rows[0].values if alone else np.concatenate([row.values for row in rows], axis=1)
    answers = model.answer(values, extrapolate=extrapolate)
    served.tally.add(served.tally.count(values, answers.status))
    each = [answers] if alone else map(Answers, *(part[:, None] for part in answers))
    return [write_answers(x.table, one, model, _JSON) for x, one in zip(rows, each, strict=True)]
