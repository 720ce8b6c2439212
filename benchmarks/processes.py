"""Starting, measuring and stopping the programs under test. Servers bind loopback only."""

import http.client
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from types import SimpleNamespace

import psutil

SNOWDEPTH = (sys.executable, "-m", "snowdepth")


def on_cores(cores: str, *command) -> list[str]:
    return ["taskset", "--cpu-list", cores, *map(str, command)]


def timed(command) -> tuple[float, float]:
    """Wall seconds, and peak resident MiB."""
    started, peak = time.perf_counter(), 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        # Not getrusage, whose peak for a child starts from the size of its parent.
        while process.poll() is None:
            with open(f"/proc/{process.pid}/status") as status:  # noqa: PTH123
                peak = next((int(line.split()[1]) for line in status if "VmHWM" in line), peak)
            time.sleep(0.005)
        if process.returncode:
            raise RuntimeError(f"{command} failed: {process.stderr.read().decode()}")
    return time.perf_counter() - started, peak / 1024


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def post(connection, path: str, body: bytes, headers: dict) -> bytes:
    connection.request("POST", path, body, headers)
    response = connection.getresponse()
    content = response.read()
    if response.status != 200:
        raise RuntimeError(f"{path} gave {response.status}: {content[:300]}")
    return content


@contextmanager
def server(command, port: int, first_request, env=None, probe=None):
    """Run a server for the block. It is up once it answers `first_request`, and any `probe`."""

    def connect():
        return http.client.HTTPConnection("127.0.0.1", port, timeout=120)

    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | (env or {}), **quiet) as process:
        try:
            while True:
                try:
                    post(connect(), *first_request)
                    break
                except (OSError, RuntimeError):
                    if process.poll() is not None or time.perf_counter() - started > 120:
                        raise
                    time.sleep(0.01)
            start_seconds = time.perf_counter() - started
            while probe and time.perf_counter() - started < 120:
                (connection := connect()).request("GET", probe)
                if connection.getresponse().status == 200:
                    break
                time.sleep(0.1)
            yield SimpleNamespace(
                port=port,
                connect=connect,
                start_seconds=start_seconds,
                mebibytes=lambda: psutil.Process(process.pid).memory_info().rss / 2**20,
            )
        finally:
            process.terminate()
