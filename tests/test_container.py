"""What can drift between the container's files and the code. Nothing here builds an image."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from rowcall.cli import commands
from tests import ROOT

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
DOCKERFILE = (ROOT / "Dockerfile").read_text()
SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]


def parsed(program, service):
    name, *arguments = shlex.split(SERVICES[service]["command"])
    return program.commands[name].make_context(name, arguments).params


@pytest.mark.parametrize("service", ["batch", "cluster-batch"])
def test_a_batch_reads_and_writes_the_mounted_folders(service):
    options = parsed(commands, service)

    binds = [volume for volume in SERVICES[service]["volumes"] if isinstance(volume, dict)]
    read_only = {Path(bind["target"]): bind.get("read_only", False) for bind in binds}
    assert read_only == {options["tasks"]: True, options["out"]: False}


def test_the_workers_and_the_batch_name_the_scheduler_s_address():
    pytest.importorskip("distributed")
    from distributed.cli import dask_scheduler, dask_worker

    dask = click.Group(commands={"scheduler": dask_scheduler.main, "worker": dask_worker.main})
    scheduler = parsed(dask, "scheduler")

    address = f"tcp://{scheduler['host']}:{scheduler['port']}"
    assert parsed(dask, "worker")["scheduler"] == parsed(commands, "cluster-batch")["cluster"] == address
    assert scheduler["host"] in SERVICES
    assert scheduler["scheduler_file"] in SERVICES["scheduler"]["healthcheck"]["test"]


def test_every_package_of_the_image_has_a_locked_version():
    project = PYPROJECT["project"]
    locked = dict(re.findall(r"^(\S+)==(\S+)", (ROOT / "requirements.lock").read_text(), re.MULTILINE))

    for wanted in map(Requirement, project["dependencies"] + project["optional-dependencies"]["all"]):
        version = locked.get(canonicalize_name(wanted.name))
        assert version and version in wanted.specifier, f"{wanted}: run python3 dev.py lock"


def test_every_package_of_the_wheel_reaches_the_builder():
    admitted = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)

    assert set(PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]) <= set(admitted)


def test_the_encoder_imports_from_the_files_that_its_stage_copies(tmp_path):
    for source, folder in re.findall(r"^COPY (\w+) (\w+/)$", DOCKERFILE, re.MULTILINE):
        shutil.copytree(ROOT / source, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    # -S leaves out the editable install, which would supply a file that the stage lacks.
    libraries = [path for path in sys.path if path.endswith("site-packages")]
    script = f"import sys; sys.path += {libraries!r}; import workers.llm.encoder, workers.llm.hub"

    subprocess.run([sys.executable, "-S", "-c", script], cwd=tmp_path, check=True)
