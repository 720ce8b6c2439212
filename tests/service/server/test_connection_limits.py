"""Whatever else a connection carries, a request that came whole gets its own answer."""

import json
import re
import socket

import pytest

from snowdepth_service.server.connection_limits import MAX_PIPELINED
from tests.fakes import RADAR
from tests.service.callers import begin, json_reply, post_head

CSV = b"amp,cor,phase,inc\n" + b"0.2,0.85,-8.8,0.8\n" * 5000
ROW = json.dumps(RADAR).encode()
BODIES = {"row": ROW, "CSV": CSV, "large JSON": json.dumps([RADAR] * 20_000).encode()}
BROKEN_CHUNK = (
    b"POST /predict HTTP/1.1\r\nAuthorization: Bearer first-key\r\n"
    b"Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\nnot a size\r\n"
)


def request(body, more=b""):
    return post_head(len(body), b"Authorization: Bearer first-key\r\n" + more) + body


def all_of(caller):
    with caller, caller.makefile("rb") as replies:
        return replies.read()


def statuses(caller):
    return list(map(int, re.findall(rb"HTTP/1.1 (\d+)", all_of(caller))))


def test_pipelined_requests_are_answered_in_order(keyed_server):
    bodies = [ROW[:-1] + b', "id": "row-%d"}' % number for number in range(5)]
    bodies[2] = CSV.replace(b"inc\n", b"inc,row-2\n")
    sent = b"".join(map(request, bodies[:4])) + request(bodies[4], b"Connection: close\r\n")
    assert b"".join(re.findall(rb"row-(\d)", all_of(begin(keyed_server, sent)))) == b"01234"


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_a_caller_that_half_closes_gets_its_replies(keyed_server, client, body):
    caller = begin(keyed_server, request(body) * 2)
    caller.shutdown(socket.SHUT_WR)
    assert all_of(caller).count(client.post("/predict", content=body).content) == 2


def test_half_closing_inside_a_body_ends_the_connection(keyed_server):
    caller = begin(keyed_server, request(CSV) + request(ROW)[:-5])
    caller.shutdown(socket.SHUT_WR)
    assert statuses(caller) == [200]


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
@pytest.mark.parametrize(
    "garbage",
    [b"hello there\r\n\r\n", b"\0" * 300_000, BROKEN_CHUNK],
    ids=["short", "long", "chunk"],
)
def test_garbage_is_refused_after_the_answer_that_is_owed(keyed_server, body, garbage):
    assert statuses(begin(keyed_server, request(body) + garbage)) == [200, 400]


def test_too_long_a_pipeline_is_answered_up_to_the_limit(keyed_server):
    caller = begin(keyed_server, b"GET /healthz HTTP/1.1\r\n\r\n" * 1000)
    assert statuses(caller) == [200] * (1 + MAX_PIPELINED) + [400]


@pytest.mark.parametrize("sent", [b"hello there\r\n\r\n", BROKEN_CHUNK], ids=["head", "body"])
def test_bytes_that_are_not_http_get_the_usual_error(keyed_server, sent):
    with begin(keyed_server, sent) as caller:
        status, error = json_reply(caller)
    assert (status, error["code"]) == (400, "bad_request")


def test_an_offer_of_http_2_does_not_lose_the_body(client):
    offer = {"connection": "Upgrade, HTTP2-Settings", "upgrade": "h2c", "http2-settings": ""}
    for _ in range(2):
        assert client.post("/predict", json=RADAR, headers=offer).json()["snow_depth"] == 1
