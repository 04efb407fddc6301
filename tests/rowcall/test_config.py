import click
import pytest

import rowcall
from rowcall.cli.options import batch_options
from rowcall.options import RUN_OPTIONS
from tests import nursery
from workboard.errors import BadInput


def options(*flags):
    """What a command gets."""
    command = click.command()(batch_options(lambda **given: given))
    return command.main(list(flags), standalone_mode=False)


def test_flags_beat_the_environment_which_beats_the_config_file(rowcall_home, monkeypatch):
    text = "rate = 1\ntimeout = 1\nmax_pages = 1\njobs = 2\nsources-only = true\nformat = ['md']"
    (rowcall_home / "config.toml").write_text(text)
    for name, value in {"RATE": "2", "TIMEOUT": "2", "SOURCES_ONLY": "false", "JOBS": ""}.items():
        monkeypatch.setenv(f"ROWCALL_{name}", value)

    given = options("--rate", "3", "--format", "xlsx")

    assert [given[name] for name in ("rate", "timeout", "max_pages", "jobs")] == [3, 2, 1, 2]
    assert (given["sources_only"], given["format"]) == (False, ("xlsx",))
    assert given.keys() == {*RUN_OPTIONS, "jobs", "json_logs"}


def test_a_variable_can_hold_a_list(monkeypatch):
    for name, value in {"HEADER": "A: b c\nD: e", "FORMAT": "md xlsx", "PRICE": "m 1 2 n 3 4"}.items():
        monkeypatch.setenv(f"ROWCALL_{name}", value)
    given = options()
    assert (given["header"], given["format"]) == (["A: b c", "D: e"], ["md", "xlsx"])
    assert given["price"] == [("m", 1, 2), ("n", 3, 4)]


@pytest.mark.parametrize("line_end", ["\n", "\r"])
def test_a_named_file_gives_switches_lists_and_paths_from_its_own_folder(tmp_path, line_end):
    text = "sources-only\xa0=\xa0true\nskills = 'lib'\nheader = 'A: b c'\nprice = [['m', 1, 2.5], 'n 3 4']"
    (tmp_path / "my.toml").write_bytes(text.replace("\n", line_end).encode("utf-8-sig"))

    given = options("--config", str(tmp_path / "my.toml"))

    assert [given[name] for name in ("sources_only", "skills", "header", "price")] == [
        True,
        tmp_path / "lib",
        ["A: b c"],
        [("m", 1, 2.5), ("n", 3, 4)],
    ]


def test_a_wrong_value_is_named_where_it_was_given(tmp_path, monkeypatch):
    with pytest.raises(BadInput, match="--browser: 'no' is not one of 'auto', 'always' or 'never'"):
        nursery.rowcall("run", "q", "--preview", "--browser", "no")
    with pytest.raises(BadInput, match=r"login: .* is a folder"):
        rowcall.run("q", login=tmp_path)
    monkeypatch.setenv("ROWCALL_RATE", "-1")
    with pytest.raises(BadInput, match="ROWCALL_RATE: '-1' is not in the range x>0"):
        rowcall.run("q")
    assert "split-by-region" in nursery.rowcall("skills", "list")  # which has no use for a rate


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("max-page = 5", "Did you mean 'max-pages'"),
        ("max-pages = 2.5", "max-pages: '2.5' is not"),
        ("max-pages = 1\nmax_pages = 2", "given twice"),
        ("rate = [1, 2]", "rate: takes plain values"),
        ("jobs = true", "jobs: 'True' is not"),
        ("price = ['m', 1, 2]", "price: takes a model and two numbers"),
        ("rate: 2", "not valid TOML"),
        ("version = 2", "version 2"),
    ],
)
def test_a_mistake_in_the_file_is_named(text, reason, rowcall_home):
    (rowcall_home / "config.toml").write_text(text)

    with pytest.raises(BadInput, match=rf"config\.toml: .*{reason}"):
        options()
