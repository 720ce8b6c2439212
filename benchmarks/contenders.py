"""The servers, and how each takes a request."""

import json
from dataclasses import dataclass
from pathlib import Path

from benchmarks.bodies import MEDIA_TYPES, encode
from benchmarks.processes import SNOWDEPTH, free_port, on_cores, server
from benchmarks.reference import radar_rows
from benchmarks.results import US

KEY = "benchmark-key-0123456789abcdef"


@dataclass
class Ours:
    """With a key set, and metrics, drift and logs at their defaults."""

    models_dir: Path
    cores: str = "0"
    workers: int = 1
    name = US
    forms = ("row", "columns", "objects", "csv", "arrow", "parquet")

    def request(self, form, rows):
        media_type = MEDIA_TYPES.get(form, "application/json")
        headers = {"Content-Type": media_type, "Authorization": f"Bearer {KEY}"}
        return "/predict", encode(form, rows), headers

    def start(self):
        port = free_port()
        flags = "--port", port, "--models-dir", self.models_dir, "--workers", self.workers
        command = on_cores(self.cores, *SNOWDEPTH, "serve", *flags)
        env = {"SNOWDEPTH_API_KEYS": KEY}
        return server(command, port, self.request("row", radar_rows(1)), env, "/readyz")


@dataclass
class FastApi:
    name: str
    runtime: str
    python: Path
    subject: Path
    forms = ("row", "columns", "objects", "csv")

    def request(self, form, rows):
        headers = {"Content-Type": MEDIA_TYPES.get(form, "application/json")}
        return f"/{form}", encode(form, rows), headers

    def start(self):
        port = free_port()
        flags = "--host", "127.0.0.1", "--port", port, "--no-access-log"
        app = "benchmarks.peers.fastapi_app:app"
        command = on_cores("0", self.python, "-W", "ignore", "-m", "uvicorn", app, *flags)
        env = {"RUNTIME": self.runtime, "SUBJECT": str(self.subject)}
        return server(command, port, self.request("row", radar_rows(1)), env)


@dataclass
class MlServer:
    python: Path
    subject: Path
    name = "MLServer + ONNX Runtime"
    forms = ("row", "columns")

    def request(self, form, rows):
        headers = {"Content-Type": "application/json"}
        return "/v2/models/forest/infer", encode("tensor", rows), headers

    def start(self):
        port, folder = free_port(), self.subject / "mlserver"
        folder.mkdir(exist_ok=True)
        settings = {
            "host": "127.0.0.1",
            "http_port": port,
            "grpc_port": free_port(),
            "metrics_endpoint": None,
            "parallel_workers": 0,
            "debug": False,
            "gzip_enabled": False,
            "environments_dir": str(folder / "environments"),
            "metrics_dir": str(folder / "metrics"),
        }
        model = {"name": "forest", "implementation": "benchmarks.peers.mlserver_model.Onnx"}
        (folder / "settings.json").write_text(json.dumps(settings))
        (folder / "model-settings.json").write_text(json.dumps(model))
        command = on_cores("0", self.python.with_name("mlserver"), "start", folder)
        env = {"SUBJECT": str(self.subject), "PYTHONPATH": str(Path.cwd())}
        return server(command, port, self.request("row", radar_rows(1)), env)
