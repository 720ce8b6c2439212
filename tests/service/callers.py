"""Ways of calling a live server that more than one test needs."""

import http.client
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


def refused(response, status, code):
    """Check an error's status and shape, and return its body."""
    body = response.json()
    assert (response.status_code, body["code"]) == (status, code), body
    assert isinstance(body["error"], str)
    assert body["request_id"] == response.headers["x-request-id"]
    assert body.keys() <= {"error", "code", "features", "models", "request_id"}
    return body


def begin(server, sent: bytes):
    """A connection on which some bytes have been sent."""
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=30)
    connection.sendall(sent)
    return connection


def post_head(length: int, more=b"") -> bytes:
    return b"POST /predict HTTP/1.1\r\nHost: localhost\r\n%bContent-Length: %d\r\n\r\n" % (
        more,
        length,
    )


def json_reply(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.status, json.loads(response.read())


@contextmanager
def load(server, row, callers=3, reuse=True):
    """Post `row` until the block ends or the port closes. Yields the answers; any fault raises."""
    answers, done = [], threading.Event()

    def call():
        connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
        while not done.wait(0.002):
            try:
                connection.request("POST", "/predict", json.dumps(row).encode())
            except ConnectionRefusedError:
                break
            response = connection.getresponse()
            answers.append(json.loads(response.read()))
            assert response.status == 200, answers[-1]
            if not reuse:
                connection.close()
        connection.close()

    with ThreadPoolExecutor(callers) as pool:
        running = [pool.submit(call) for _ in range(callers)]
        try:
            yield answers
        finally:
            done.set()
            for each in running:
                each.result()
