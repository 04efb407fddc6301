"""Downloading files from the Hugging Face hub into its cache."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from workers.fetch.outbound import client_options

# The hub's two HTTP clients are shared by the whole process, and only the environment reaches both.
# So the download has a process of its own, and a program that imports rowcall keeps its settings.
_DOWNLOAD = """
import sys
from huggingface_hub import hf_hub_download
sys.excepthook = lambda kind, *_: print(kind.__name__)
model, revision, *files = sys.argv[1:]
print([hf_hub_download(model, file, revision=revision) for file in files][-1])
"""


class DownloadFailed(Exception):
    """The message is only the kind of error, whose own words could hold the proxy's password."""


def download(model: str, revision: str, files: Sequence[str], proxy: str | None) -> Path:
    """The folder that holds the files."""
    from huggingface_hub.constants import ENDPOINT

    proxy = client_options(ENDPOINT, proxy)["proxy"]
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    environment |= {"http_proxy": proxy, "https_proxy": proxy} if proxy else {"no_proxy": "*"}
    command = [sys.executable, "-P", "-X", "utf8", "-c", _DOWNLOAD, model, revision, *files]
    done = subprocess.run(
        command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
    )
    if done.returncode:
        raise DownloadFailed(done.stdout.strip() or f"exit code {done.returncode}")
    return Path(done.stdout.strip().removesuffix(str(Path(files[-1]))))
