"""The options of every command that runs jobs. Each can also come from ROWCALL_* or the config file."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from rowcall.cli.access import access_options, access_settings
from rowcall.cli.config import config_option
from workboard.errors import BadInput

if TYPE_CHECKING:
    from orchestrator.settings import Settings
    from workers.models.chat_settings import ChatSettings
    from workers.web.settings import WebSettings

Command = TypeVar("Command", bound=Callable[..., Any])
_FOLDER = click.Path(path_type=Path, file_okay=False)
_POSITIVE = click.FloatRange(0, min_open=True)
_COUNT = click.IntRange(1)


def _option(flag: str, help: str, **details: Any) -> Callable[[Command], Command]:
    return click.option(flag, help=help, envvar="ROWCALL_" + flag[2:].upper().replace("-", "_"), **details)


_WEB_OPTIONS: list[Callable[[Any], Any]] = [
    _option("--sources-only", "Send no request outside the sources' origins.", is_flag=True),
    _option("--rate", "Requests a second to one host.", type=_POSITIVE, metavar="N"),
    _option("--concurrency", "Requests in flight to one host.", type=_COUNT, metavar="N"),
    _option("--timeout", "Seconds to wait for a page.", type=_POSITIVE, default=30.0, metavar="S"),
    *access_options(_option),
    config_option,
]
_MCP_CONFIG = _option(
    "--mcp-config",
    "Give workers the tools of these MCP servers (mcpServers JSON).",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE",
)
_BUDGETS: list[Callable[[Any], Any]] = [
    _option("--max-pages", "Stop after fetching this many pages.", type=_COUNT, metavar="N"),
    _option("--max-seconds", "Stop after this long.", type=_POSITIVE, metavar="S"),
]
_FOLDERS: list[Callable[[Any], Any]] = [
    _option("--skills", "The skill library (default: ROWCALL_HOME/skills).", type=_FOLDER, metavar="DIR"),
    _option(
        "--encoder", "A folder with the sentence encoder, instead of a download.", type=_FOLDER, metavar="DIR"
    ),
]
_OPTIONS: list[Callable[[Any], Any]] = [
    _option("--model", "A chat model, as PROVIDER:NAME.", metavar="M"),
    _option("--strong-model", "A stronger one, for stuck steps and milestones.", metavar="M"),
    _option("--base-url", "An OpenAI-compatible server for the model.", metavar="URL"),
    _option("--model-timeout", "Seconds to wait for a reply.", type=_POSITIVE, default=300.0, metavar="S"),
    _option(
        "--price", "Dollars per million tokens.", type=(str, float, float), multiple=True, metavar="M IN OUT"
    ),
    _option("--max-cost", "Stop before spending more dollars than this.", type=_POSITIVE, metavar="USD"),
    _option("--max-tokens", "Stop before using more tokens than this.", type=_COUNT, metavar="N"),
    _option(
        "--search", "The search service.", type=click.Choice(["serper", "brave", "tavily", "searxng", "ddgs"])
    ),
    _option("--search-url", "Where that service is.", metavar="URL"),
    _MCP_CONFIG,
    *_BUDGETS,
    *_WEB_OPTIONS,
    _option(
        "--format",
        "Also write the table in this format.",
        type=click.Choice(["xlsx", "jsonl", "md"]),
        multiple=True,
    ),
    _option("--cluster", "A Dask scheduler, whose workers fetch and read the pages.", metavar="ADDRESS"),
    _option(
        "--profile", "A file of thresholds and choices.", type=click.Path(path_type=Path), metavar="FILE"
    ),
    *_FOLDERS,
]


def run_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def refresh_options(command: Command) -> Command:
    for option in reversed([_MCP_CONFIG, *_BUDGETS, *_WEB_OPTIONS, *_FOLDERS]):
        command = option(command)
    return command


def web_options(command: Command) -> Command:
    for option in reversed(_WEB_OPTIONS):
        command = option(command)
    return command


def web_settings(options: dict[str, Any]) -> "WebSettings":
    from workers.web.settings import WebSettings

    return WebSettings(
        **access_settings(options),
        **{name: options[name] for name in ("sources_only", "rate", "concurrency", "timeout")},
        max_pages=options.get("max_pages"),
    )


def settings_from(options: dict[str, Any]) -> "Settings":
    from orchestrator.settings import Settings, load_profile

    return Settings(
        profile=load_profile(options["profile"]),
        web=web_settings(options),
        chat=_chat_settings(options),
        search=options["search"],
        search_url=options["search_url"],
        cluster=options.get("cluster"),
        mcp_config=options["mcp_config"],
        skills=options["skills"],
        encoder=options["encoder"],
        max_seconds=options["max_seconds"],
        formats=options["format"],
    )


def _chat_settings(options: dict[str, Any]) -> "ChatSettings | None":
    from workers.models.chat_settings import ChatSettings

    if options["model"] is None:
        for name in ("strong_model", "base_url", "search", "search_url", "mcp_config"):
            if options[name]:
                raise BadInput(f"--{name.replace('_', '-')} has no effect without --model.")
        return None
    return ChatSettings(
        **{name: options[name] for name in ("model", "strong_model", "base_url", "max_cost", "max_tokens")},
        timeout=options["model_timeout"],
        proxy=options["proxy"],
        prices={model: (read, written) for model, read, written in options["price"]},
    )
