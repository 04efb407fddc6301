"""The options that say how sites are reached: the browser, credentials and a proxy."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from workboard.errors import BadInput

_FILE = click.Path(path_type=Path, dir_okay=False)


class _Line(click.types.StringParamType):
    envvar_list_splitter = "\n"  # a header has spaces in it


tokens_option = click.option(
    "--from",
    "addresses",
    multiple=True,
    metavar="ADDRESS",
    help="A source's address with its token, which the run did not save.",
)


def access_options(option: Callable[..., Any]) -> list[Callable[[Any], Any]]:
    return [
        option(
            "--browser",
            "When to draw pages in Chromium (default: auto, for pages that need their scripts).",
            type=click.Choice(["auto", "always", "never"]),
            default="auto",
        ),
        option("--chromium", "The browser program, if it is not on PATH.", type=_FILE, metavar="FILE"),
        option(
            "--browser-steps",
            "Clicks and scrolls allowed on one page (default: 500).",
            type=click.IntRange(1),
            default=500,
            metavar="N",
        ),
        option(
            "--header", "Send this header to the source.", type=_Line(), multiple=True, metavar="NAME:VALUE"
        ),
        option(
            "--cookie", "Send this cookie to the source.", type=_Line(), multiple=True, metavar="NAME=VALUE"
        ),
        option("--credentials-for", "Which of several sources gets the headers and cookies.", metavar="SITE"),
        option("--login", "A saved browser login (Playwright storage state).", type=_FILE, metavar="FILE"),
        option("--proxy", "Send pages, search and chat through this HTTP proxy.", metavar="URL"),
        option("--allow-host", "Let links lead to this private host.", multiple=True, metavar="HOST"),
    ]


def access_settings(options: dict[str, Any]) -> dict[str, Any]:
    """These options as fields of WebSettings."""
    same = ("browser", "chromium", "browser_steps", "credentials_for", "login", "proxy")
    cookies = [pair for line in options["cookie"] for pair in line.split(";") if pair.strip()]
    return {name: options[name] for name in same} | {
        "headers": _pairs(options["header"], ":", "--header"),
        "cookies": _pairs(cookies, "=", "--cookie"),
        "addresses": options.get("addresses", ()),
        "allow_hosts": options["allow_host"],
    }


def _pairs(lines: Iterable[str], mark: str, flag: str) -> dict[str, str]:
    parts = [line.partition(mark) for line in lines]
    if not all(found for _, found, _ in parts):
        # What was typed may be a secret, so it is not repeated.
        raise BadInput(f"Give each {flag} as NAME{mark}VALUE.")
    return {name.strip(): value.strip() for name, _, value in parts}
