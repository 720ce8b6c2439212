"""A real `snowdepth serve` on a free loopback port."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil


def until(condition, seconds=30):
    """Wait for `condition()` to be true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.03)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    def __init__(self, process, output):
        self.process = process
        self._output = output
        self.scratch = output.parent

    @property
    def output(self):
        """Standard output and standard error so far."""
        return self._output.read_text()

    def logged(self, message):
        lines = [line for line in self.output.split("\n")[:-1] if line.startswith("{")]
        return [entry for entry in map(json.loads, lines) if entry["message"] == message]

    def wait_for_log(self, message, count=1):
        def seen():
            assert self.process.poll() is None, self.output
            return self.logged(message)[count - 1 :]

        # The first start on a machine compiles the kernels.
        return until(seen, 240)[0]


@contextmanager
def live_server(models_dir, *flags, env=None, wait=True, **options):
    """Yields a warm server, with `url`, an httpx `client`, `process`, `output` and `logged`."""
    folder = ["--models-dir", models_dir] if models_dir else []
    command = [sys.executable, "-m", "snowdepth", "serve", "--port", "0", *folder, *flags]
    with logged_server(command, env=env, wait=wait, **options) as server:
        yield server


@contextmanager
def logged_server(command, env=None, wait=True, **options):
    """The same, from any command that ends in `snowdepth serve`."""
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "output")
        Path(scratch, "tmp").mkdir()
        with output.open("w") as file:
            environment = {**os.environ, "TMPDIR": f"{scratch}/tmp", **(env or {})}
            process = subprocess.Popen(
                list(map(str, command)), stdout=file, stderr=file, env=environment, **options
            )
        server = Server(process, output)
        try:
            listening = server.wait_for_log("listening")
            server.port = int(listening["url"].rpartition(":")[2])
            server.url = f"http://127.0.0.1:{server.port}"
            if wait:
                server.wait_for_log("warm", listening["workers"])
            with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as server.client:
                yield server
        finally:
            if process.poll() is None:
                parent = psutil.Process(process.pid)
                for each in [parent, *parent.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        each.kill()
            process.wait()
