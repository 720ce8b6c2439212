"""Each caller reads an option as they would type it."""

import ast
import re
from pathlib import Path

import click
import pytest

from snowdepth.atomic import atomic_output
from snowdepth.cli.main import root
from snowdepth.cli.options import as_flag
from snowdepth.errors import OutputError
from snowdepth.threads import on_threads
from snowdepth.wording import as_query, option, options_spelt

ROOT = Path(__file__).parents[1]
# Those of curl and rio, which are the same whoever calls us.
OTHER_PROGRAMS_FLAGS = {"--data-binary", "--crs"}


def library_nodes():
    for path in (*ROOT.glob("snowdepth/**/*.py"), *ROOT.glob("training/**/*.py")):
        if "cli" not in (name := path.relative_to(ROOT)).parts:
            yield from ((name, node) for node in ast.walk(ast.parse(path.read_bytes())))


def flags_of(command):
    flags = {flag for parameter in command.params for flag in parameter.opts}
    context = click.Context(command)
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        flags |= flags_of(command.get_command(context, name))
    return flags


def test_no_string_in_the_library_names_a_flag():
    named = [
        f"{path}:{node.lineno} {flag}"
        for path, node in library_nodes()
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        for flag in re.findall(r"(?<![\w-])--[a-z][a-z-]*", node.value)
        if flag not in OTHER_PROGRAMS_FLAGS
    ]
    assert not named, "Name it with snowdepth.wording.option"


def test_every_option_that_a_message_names_is_a_flag():
    named = {
        as_flag(node.args[0].value, None)
        for _, node in library_nodes()
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", None) == "option"
        and isinstance(node.args[0], ast.Constant)
    }
    assert "--overwrite" in named
    assert named <= flags_of(root)


@pytest.mark.parametrize(
    ("given", "python", "flag", "query"),
    [
        (("transfer", True), "transfer=True", "--transfer", "?transfer=true"),
        (("block_size",), "`block_size`", "--block-size", "`block_size`"),
        (("spacing", 80.0), "spacing=80", "--spacing 80", "?spacing=80"),
        (("target", "a b"), "target='a b'", "--target 'a b'", "?target=a%20b"),
        (("families", ["a", "b"]), "families=['a', 'b']", "--family a,b", "?families=a,b"),
        (
            ("layers", {"dem": "FILE"}),
            "layers={'dem': 'FILE'}",
            "--layer dem=FILE",
            "a file in the form field dem",
        ),
    ],
)
def test_each_callers_spelling(given, python, flag, query):
    with options_spelt(as_flag):
        assert option(*given) == flag
    with options_spelt(as_query), on_threads(lambda each: option(*each), [given]) as results:
        assert list(results) == [query]
    assert option(*given) == python


def test_users_text_is_never_reworded(tmp_path, cli):
    (path := tmp_path / "overwrite=True `target` --overwrite.html").touch()
    with pytest.raises(OutputError) as refusal, atomic_output(path, overwrite=False):
        pass
    assert str(refusal.value) == f"{path} exists. Pass overwrite=True to replace it."
    refused = cli("report", "-o", path, cwd=tmp_path)
    assert refused.stderr == f"Error: {path} exists. Pass --overwrite to replace it.\n"
