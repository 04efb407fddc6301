import click
import pytest

from rowcall.cli import commands
from workboard.errors import BadInput


def options(command, *flags):
    root = click.Context(commands)
    return commands.commands[command].make_context(command, ["x", "--out", "y", *flags], root).params


@pytest.mark.parametrize("command", ["run", "batch", "eval"])
def test_flags_beat_the_environment_which_beats_the_config_file(command, rowcall_home, monkeypatch):
    (rowcall_home / "config.toml").write_text("rate = 1\ntimeout = 1\nmax_pages = 1\njobs = 2\n")
    monkeypatch.setenv("ROWCALL_RATE", "2")
    monkeypatch.setenv("ROWCALL_TIMEOUT", "2")

    given = options(command, "--rate", "3")

    assert (given["rate"], given["timeout"], given["max_pages"]) == (3, 2, 1)


def test_a_named_file_gives_switches_lists_and_paths_from_its_own_folder(tmp_path):
    text = "sources-only = true\nskills = 'lib'\nheader = 'A: b c'\nprice = [['m', 1, 2.5]]\nformat = ['md']"
    (tmp_path / "my.toml").write_text(text, encoding="utf-8-sig")

    given = options("batch", "--config", str(tmp_path / "my.toml"))

    assert [given[name] for name in ("sources_only", "skills", "header", "price", "format")] == [
        True,
        tmp_path / "lib",
        ("A: b c",),
        (("m", 1, 2.5),),
        ("md",),
    ]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("max-page = 5", "Did you mean 'max-pages'"),
        ("max-pages = 2.5", "max-pages: '2.5' is not"),
        ("max-pages = 1\nmax_pages = 2", "given twice"),
        ("rate = [1, 2]", "rate: takes plain values"),
        ("rate: 2", "not valid TOML"),
        ("version = 2", "version 2"),
    ],
)
def test_a_mistake_in_the_file_is_named(text, reason, rowcall_home):
    (rowcall_home / "config.toml").write_text(text)

    with pytest.raises(BadInput, match=rf"config\.toml: .*{reason}"):
        options("run")
