"""The short way for one row must not be told apart from the route."""

import json
from contextlib import ExitStack

import psutil
from hypothesis import given
from hypothesis import strategies as st

from tests.fakes import RADAR
from tests.service.callers import begin, json_reply

# This header changes nothing, but only the route looks at it.
BY_THE_ROUTE = {"content-encoding": "identity"}
PROBE = b"GET /healthz HTTP/1.1\r\n\r\n"
CELLS = st.floats(-2, 4) | st.sampled_from([None, True, 1, -9999, 1e308, "0.5", "=A1", [0.5]])


@given(
    change=st.dictionaries(st.sampled_from([*RADAR, "amp", "id", "status"]), CELLS, max_size=2),
    query=st.sampled_from(["", "extrapolate=true", "model=fake@1", "model=hill", "typo=1"]),
    accept=st.sampled_from(["*/*", "application/json", "text/csv", "image/png"]),
)
def test_both_ways_give_the_same_reply(keyed_server, change, query, accept):
    replies = []
    for extra in ({}, BY_THE_ROUTE):
        headers = {"x-request-id": "same", "accept": accept, **extra}
        reply = keyed_server.client.post(f"/predict?{query}", json=RADAR | change, headers=headers)
        replies.append((reply.status_code, reply.content, dict(reply.headers) | {"date": ""}))
    assert replies[0] == replies[1]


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
