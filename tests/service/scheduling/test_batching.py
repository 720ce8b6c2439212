"""Small requests that arrive together share a call to the model, and nothing else."""

import asyncio
import json
from contextlib import ExitStack

import numpy as np
import psutil

from snowdepth_service.models.cache import ServedModel
from snowdepth_service.monitoring.row_counts import RowCounts
from snowdepth_service.monitoring.shared_counts import SharedCounts
from snowdepth_service.scheduling.batching import Batcher
from tests.fakes import RADAR
from tests.service.callers import begin, json_reply

PROBE = b"GET /healthz HTTP/1.1\r\n\r\n"


def test_one_call_answers_all_even_if_the_first_caller_leaves(fake, monkeypatch):
    served = ServedModel(fake, RowCounts(fake.manifest, SharedCounts(), 60), frozenset())
    calls, answer = [], fake.answer
    monkeypatch.setattr(fake, "answer", lambda *a, **k: calls.append(a) or answer(*a, **k))

    async def ask_together():
        batcher, row = Batcher(), np.array([*RADAR.values()])[:, None]
        parts = [np.repeat(row + np.eye(4, 1) * rows / 10, rows, axis=1) for rows in (1, 2, 3)]
        tasks = [asyncio.create_task(batcher.answer(served, part, False)) for part in parts]
        await asyncio.sleep(0)
        tasks[0].cancel()
        return [(await task).snow_depth.tolist() for task in tasks[1:]]

    assert asyncio.run(ask_together()) == [[1.2] * 2, [1.3] * 3]
    assert len(calls) == 1


def test_rows_that_arrive_together_each_get_their_own_answer(keyed_server, client):
    def rows_counted():
        answered = client.get("/metrics?format=json").json()["models"]["fake"]["answered"]
        return answered["ok"] + answered["outside"]

    queries = ["", "extrapolate=1", "model=fake@1"]
    requests = [(queries[n % 3], RADAR | {"amplitude": n / 20, "id": n}) for n in range(45)]
    alone = [client.post(f"/predict?{query}", json=row).json() for query, row in requests]
    before, process = rows_counted(), psutil.Process(keyed_server.process.pid)
    with ExitStack() as stack:
        callers = [stack.enter_context(begin(keyed_server, PROBE)) for _ in requests]
        assert all(json_reply(caller)[0] == 200 for caller in callers)
        process.suspend()
        try:
            for caller, (query, row) in zip(callers, requests, strict=True):
                body = json.dumps(row)
                head = f"Authorization: Bearer first-key\r\nContent-Length: {len(body)}"
                caller.sendall(f"POST /predict?{query} HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
        finally:
            process.resume()
        assert [json_reply(caller)[1] for caller in callers] == alone
    assert rows_counted() == before + len(requests)
