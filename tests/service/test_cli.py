import pytest

from snowdepth_service.cli import serve

LINK = "tcp://127.0.0.9:80"


@pytest.mark.parametrize(
    ("variables", "flags", "port"),
    [
        ({"SNOWDEPTH_PORT": LINK}, [], 8000),
        ({"SNOWDEPTH_PORT": LINK, "PORT": "8080"}, [], 8080),
        ({"SNOWDEPTH_PORT": "9000", "PORT": "8080"}, [], 9000),
        ({"SNOWDEPTH_PORT": "9000", "PORT": "8080"}, ["--port", "0"], 0),
    ],
)
def test_the_port_follows_the_platform(monkeypatch, variables, flags, port):
    monkeypatch.delenv("PORT", raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert serve.make_context("serve", flags).params["port"] == port
