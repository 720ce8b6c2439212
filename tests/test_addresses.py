from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import snowdepth
from snowdepth.addresses import is_address, without_secrets
from snowdepth.cli.main import root
from snowdepth.cli.options import LocalPath
from snowdepth.errors import AddressError


def parameters(command, context):
    yield from command.get_params(context)
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            yield from parameters(command.get_command(context, name), context)


def test_every_path_on_the_command_line_refuses_an_address():
    every = parameters(root, click.Context(root))
    paths = [each for each in every if isinstance(each.type, click.Path | click.File)]
    assert len(paths) > 20
    assert [each.name for each in paths if not isinstance(each.type, LocalPath)] == []


@pytest.mark.parametrize(
    "command",
    ["simulate s3://b/x", "train s3://b/x.csv", "report -o gs://b/x.html", "predict az://b/x.csv"],
)
def test_nothing_is_written_to_a_folder_named_for_a_scheme(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(root, command.split())
    assert result.exit_code and "is an address" in result.stderr
    assert not list(tmp_path.iterdir())


def test_python_refuses_an_address_even_as_a_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AddressError):
        snowdepth.simulate_scene(Path("s3://bucket/scene"))


def test_paths_with_colons_are_not_addresses():
    assert not any(map(is_address, ["C://data", r"C:\data", "a.nc:phase", "12:00/a", "x/s3://b"]))


def test_secrets_are_left_out_of_messages():
    assert without_secrets("at https://me:pw@host/a.tif?sig=1 now") == "at https://host/a.tif now"
