"""A real S3 server, MinIO, on loopback. With its endpoint and keys set, no client looks further."""

import os
import secrets
import subprocess

import httpx
from obstore.store import S3Store

from tests.live import free_port, until

KEY, SECRET = "made-up-key", "made-up-secret"


class S3Server:
    def __init__(self, program, folder):
        self._program, self._folder, self._port = program, folder, free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        self.env = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_REGION": "us-east-1",
        }

    def start(self):
        env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self._folder),
            "MINIO_ROOT_USER": KEY,
            "MINIO_ROOT_PASSWORD": SECRET,
            "MINIO_UPDATE": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            "MINIO_BROWSER": "off",
        }
        command = [self._program, "server", "--quiet", "--address", f"127.0.0.1:{self._port}"]
        self.process = subprocess.Popen([*command, self._folder / "data"], env=env)
        until(self._is_up, 120)

    def _is_up(self):
        assert self.process.poll() is None
        try:
            return httpx.get(f"{self.url}/minio/health/cluster", trust_env=False).is_success
        except httpx.TransportError:
            return False

    def stop(self):
        self.process.kill()
        self.process.wait()

    def new_bucket(self):
        name = f"snow-{secrets.token_hex(4)}"
        signing = "--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"{KEY}:{SECRET}"
        flags = "--silent", "--fail", "--retry", "10", "--noproxy", "*", "--request", "PUT"
        subprocess.run(["curl", *flags, *signing, f"{self.url}/{name}"], check=True)
        return name

    def client(self, address):
        return S3Store.from_url(
            address,
            endpoint=self.url,
            access_key_id=KEY,
            secret_access_key=SECRET,
            client_options={"allow_http": True},
        )
