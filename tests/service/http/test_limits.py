"""The default limits, on a server whose memory is capped. benchmarks/limits.py times them."""

import gzip
import resource
import socket
import sys
from contextlib import ExitStack, contextmanager

import psutil
import pytest

from tests.fakes import RADAR
from tests.live import live_server, until
from tests.service.callers import begin, json_reply, post_head, refused
from tests.service.excess import EXCESSES, MIB, awaited_upload, capped_server, post, send

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory limits")


@pytest.fixture(scope="module")
def server(fake_folder):
    with capped_server(fake_folder) as server:
        yield server


@pytest.fixture(scope="module")
def impatient(fake_folder):
    with live_server(fake_folder, "--stall-seconds", 2, "--max-work-mib", 8) as server:
        yield server


@pytest.mark.parametrize(("make", "refusal"), EXCESSES.values(), ids=EXCESSES)
def test_each_limit_refuses_under_the_memory_cap(server, make, refusal):
    assert send(server, make()) == refusal
    assert server.client.post("/predict", json=RADAR).is_success


def test_the_service_outlives_a_lack_of_memory(impatient):
    """The body is within the limits, but there is room to inflate it and not to join it."""
    process, body = psutil.Process(impatient.process.pid), gzip.compress(b" " * MIB) * 250
    usual = process.rlimit(resource.RLIMIT_DATA)
    process.rlimit(resource.RLIMIT_DATA, (process.memory_info().data + 350 * MIB, usual[1]))
    try:
        response = impatient.client.post("/predict", content=body)
    finally:
        process.rlimit(resource.RLIMIT_DATA, usual)
    assert "short of memory" in refused(response, 503, "busy")["error"]
    assert impatient.client.post("/predict", json=RADAR).is_success


def test_past_the_work_in_flight_probes_and_lone_rows_still_answer(server):
    def batch():
        return server.client.post("/predict", json=[RADAR] * 100)

    with awaited_upload(server), awaited_upload(server):
        refused(response := batch(), 503, "busy")
        assert int(response.headers["retry-after"]) > 0
        assert server.client.get("/healthz").is_success
        assert server.client.get("/readyz").is_success
        assert server.client.post("/predict", json=RADAR).is_success
    until(lambda: batch().is_success)


def test_stalled_callers_are_timed_out(impatient):
    starts = [post_head(100) + b"{", post_head(MIB) + b"{", b"POST /predict HTTP/1.1\r\nHo"]
    with ExitStack() as stack:
        silent = stack.enter_context(begin(impatient, b""))
        callers = [stack.enter_context(begin(impatient, start)) for start in starts]
        for caller in callers:
            status, error = json_reply(caller)
            assert (status, error["code"]) == (408, "timeout")
        for caller in (silent, *callers):
            assert caller.recv(1) == b""


@contextmanager
def unread_reply(server):
    body = b"amp,cor,phase,inc\n" + b"0.2,0.85,-8.8,0.8\n" * 400_000
    with begin(server, post(body)) as caller:
        assert caller.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 200"
        yield


def test_a_reply_is_work_in_flight_until_it_is_read(server):
    with unread_reply(server), awaited_upload(server):
        assert send(server, post_head(256 * MIB)) == (503, "busy")


def test_a_caller_who_never_reads_does_not_keep_its_room(impatient):
    with unread_reply(impatient):
        until(lambda: send(impatient, post(b" " * 2 * MIB)) == (422, "bad_table"))
