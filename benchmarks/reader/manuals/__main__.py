"""Write a training corpus from the HTML manuals in Debian 12 packages. Needs apt-get and dpkg-deb.

python -m benchmarks.reader.manuals OUT
"""

import argparse
import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from benchmarks.reader.manuals.labelling import gold_rows, key_of

TASKS = Path(__file__).with_name("tasks.yaml")


def unpacked(manual, out):
    """Only the version that the rules were checked on will do."""
    package, version = manual["package"], manual["version"]
    folder = out / "packages" / f"{package}_{version.replace(':', '_')}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as scratch:
            run = {"cwd": scratch, "check": True, "capture_output": True, "text": True}
            subprocess.run(["apt-get", "download", f"{package}={version}"], **run)
            subprocess.run(["dpkg-deb", "-x", next(Path(scratch).glob("*.deb")), "files"], **run)
            Path(scratch, "files").rename(folder)
    return folder


def write_task(folder, site, manual, task):
    rows = gold_rows(site, task)
    job = {
        "query": task["query"],
        "sources": ["{SITE}/" + task.get("start", manual.get("start", "index.html"))],
        "columns": [
            {"name": name, "type": "text"} | {field: column[field] for field in column if field != "at"}
            for name, column in task["columns"].items()
        ],
        "key": key_of(task),
    }
    about = {
        "kind": task["kind"],
        "split": "train",
        "site": manual["package"],
        "language": task.get("language", manual.get("language", "en")),
        "origin": f"Debian package {manual['package']} {manual['version']}",
        "labelled_by": "Model-labelled, as are the query and the columns.",
    }
    folder.mkdir(parents=True)
    (folder / "site").symlink_to(Path("../..") / site.relative_to(folder.parents[1]))
    for name, content in (("job.json", job), ("about.json", about)):
        (folder / name).write_text(json.dumps(content, ensure_ascii=False, indent=1) + "\n", "utf-8")
    with (folder / "gold.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(task["columns"]))
        writer.writeheader()
        writer.writerows(rows)
    return len(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the corpus folder to write")
    out = parser.parse_args().out.resolve()
    if not (shutil.which("apt-get") and shutil.which("dpkg-deb")):
        parser.error("apt-get and dpkg-deb are needed")
    for manual in yaml.safe_load(TASKS.read_bytes()):
        try:
            site = unpacked(manual, out) / "usr/share" / manual["folder"]
        except subprocess.CalledProcessError as error:
            print(f"Skipped {manual['package']}: {error.stderr.strip()}", file=sys.stderr)
            continue
        for name, task in manual["tasks"].items():
            folder = out / "tasks" / f"package-{name}"
            shutil.rmtree(folder, ignore_errors=True)
            try:
                print(f"{folder.name}: {write_task(folder, site, manual, task)} rows")
            except (OSError, ValueError) as error:
                print(f"Skipped {folder.name}: {error}", file=sys.stderr)


if __name__ == "__main__":
    main()
