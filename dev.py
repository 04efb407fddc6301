"""Set up .venv and work in it. Needs nothing but Python.

python3 dev.py demo             extract a table from the example site
python3 dev.py test [ARGS]      lint, type-check and test; ARGS go to pytest
python3 dev.py bench [ARGS]     run the speed benchmark; ARGS go to benchmarks/speed.py
python3 dev.py reference        write the tables in docs/reference/ again, from the code
python3 dev.py picture          take the pictures in docs/ again
python3 dev.py lock [ARGS]      rewrite requirements.lock; ARGS go to uv, as in --upgrade
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
LOCK = ROOT / "requirements.lock"
PYTHONS = ("3.11", "3.12", "3.13", "3.14")  # as in pyproject.toml


def run(program, *arguments):
    """Run one of the environment's programs in the project's root, and return its exit status."""
    return subprocess.run([SCRIPTS / program, *arguments], cwd=ROOT, check=False).returncode


def pip_install(*arguments):
    if not shutil.which("pip", path=SCRIPTS):
        print("Creating .venv", flush=True)
        if subprocess.run([sys.executable, "-m", "venv", VENV], check=False).returncode:
            sys.exit("Cannot create .venv. On Debian and Ubuntu, install python3-venv first.")
    if run("python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments):
        sys.exit("Installation failed; pip's message is above. If pyproject.toml changed, run: dev.py lock")


def set_up(*extras):
    """Install the project and these extras at their locked versions, unless that is already done."""
    inputs = (ROOT / "pyproject.toml").read_bytes() + LOCK.read_bytes()
    wanted = {hashlib.sha256(inputs + part.encode()).hexdigest() for part in ("", *extras)}
    stamp = VENV / "rowcall-installed"
    installed = set(stamp.read_text().split()) if stamp.exists() else set()
    if wanted <= installed:
        return
    print("Installing the locked packages into .venv (a minute or two the first time)", flush=True)
    pip_install("--constraint", LOCK.name, "--editable", f".[{','.join(extras)}]" if extras else ".")
    # Extras installed earlier still count if they came from the same inputs.
    stamp.write_text("\n".join(wanted | installed if wanted & installed else wanted))


def set_up_chromium():
    """The browser tests need one. Debian's own if we may install it, and otherwise Playwright's."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    if any(map(shutil.which, names)):
        return
    print("Setting up Chromium for the browser tests", flush=True)
    if shutil.which("apt-get") and os.geteuid() == 0:
        quiet = {"env": {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}, "stdout": subprocess.DEVNULL}
        subprocess.run(["apt-get", "update"], check=False, **quiet)
        subprocess.run(
            ["apt-get", "install", "-y", "--no-install-recommends", names[0]], check=False, **quiet
        )
    if not shutil.which(names[0]) and run("playwright", "install", "--only-shell", "chromium"):
        print("Cannot install Chromium, so the browser tests will fail. Put chromium on PATH.", flush=True)


def demo(_arguments):
    set_up()
    status = run("rowcall", "run", "examples/nursery/job.yaml", "--out", "out/demo")
    if status == 0:
        program = (SCRIPTS / "rowcall").relative_to(ROOT)
        print(f"\nNext, see each cell on the page that it came from: {program} review out/demo")
    return status


def test(arguments):
    set_up("all", "dev")
    set_up_chromium()
    # Hundreds of tests start rowcall, and each would compile it again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    checks = [
        ("ruff", "check", "."),
        ("ruff", "format", "--check", "."),
        ("mypy",),
        ("lint-imports",),
        ("pytest", "--numprocesses=3", *arguments),  # many tests wait, so that suits two cores too
    ]
    failed = []
    for check in checks:
        print(f"\n== {' '.join(check)}", flush=True)
        if run(*check):
            failed.append(" ".join(check))
    print(f"\nFailed: {'; '.join(failed)}" if failed else "\nAll checks passed.")
    return 1 if failed else 0


def bench(arguments):
    set_up("bench")
    return run("python", "-m", "benchmarks.speed", *arguments)


def reference(_arguments):
    set_up("all")
    return run("python", "-m", "docs.generate")


def picture(_arguments):
    set_up("all", "dev")
    set_up_chromium()
    return run("python", "docs/pictures.py")


def lock(arguments):
    if not shutil.which("uv", path=SCRIPTS):
        pip_install("uv")
    status = run(
        *("uv", "pip", "compile", "pyproject.toml", "--all-extras", "--output-file", LOCK.name),
        *("--universal", "--python-version", PYTHONS[0]),
        *("--no-header", "--no-annotate", "--quiet", "--system-certs", *arguments),
    )
    # A pin with no wheel for one of the Pythons would be compiled there, or fail.
    for python in PYTHONS:
        status = status or run(
            *("uv", "pip", "install", "--dry-run", "--reinstall", "--no-deps", "--requirement", LOCK.name),
            *("--python", VENV, "--python-version", python, "--only-binary", ":all:"),
            *("--quiet", "--system-certs"),
        )
    return status


def main():
    python = f"{sys.version_info[0]}.{sys.version_info[1]}"
    if python not in PYTHONS:
        sys.exit(f"rowcall needs Python {PYTHONS[0]} to {PYTHONS[-1]}; this is {python}.")
    commands = {command.__name__: command for command in (demo, test, bench, reference, picture, lock)}
    name, *arguments = sys.argv[1:] or ["--help"]
    if name not in commands:
        print(__doc__)
        return 0 if name in ("-h", "--help") else 2
    return commands[name](arguments)


if __name__ == "__main__":
    sys.exit(main())
