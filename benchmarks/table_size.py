"""Measure a whole run on one table at two sizes, and check each table.

python -m benchmarks.table_size [--rows 10000 100000] [--format html|csv]

Linux and macOS only.
"""

import argparse
import csv
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.speed import ContestantFailed, measure

COLUMNS = {"Part": "text", "Maker": "text", "Stock": "integer", "Added": "date"}
START_UP_ROWS = 100


def source_text(rows, ending):
    if ending == "csv":
        return "\n".join(map(",".join, [COLUMNS, *rows]))
    body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>\n" for row in rows)
    head = "</th><th>".join(COLUMNS)
    return f"<!doctype html><title>Parts</title><table><tr><th>{head}</th></tr>{body}</table>"


def run(count, ending):
    rows = [
        (f"P-{n:06}", f"Works {n % 97}", str(n * 7 % 5000), f"20{n % 25:02}-{n % 12 + 1:02}-{n % 28 + 1:02}")
        for n in range(count)
    ]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        source = folder / f"parts.{ending}"
        source.write_text(source_text(rows, ending))
        columns = [{"name": name, "type": kind} for name, kind in COLUMNS.items()]
        job = {"query": "List every part.", "sources": [str(source)], "columns": columns, "key": ["Part"]}
        (folder / "job.json").write_text(json.dumps(job))
        program = Path(sys.executable).with_name("rowcall")
        cost = measure(
            [program, "run", folder / "job.json", "--out", folder / "out", "--sources-only"], folder
        )
        with (folder / "out" / "table.csv").open(newline="", encoding="utf-8-sig") as file:
            if sorted(map(tuple, list(csv.reader(file))[1:])) != rows:
                raise ContestantFailed(f"the table of {count:,} rows is not exact")
    print(f"{count:9,} rows{cost.cpu:8.1f} CPU s{cost.wall:8.1f} wall s{cost.megabytes:7.0f} MB", flush=True)
    return cost


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, nargs=2, default=[10_000, 100_000])
    parser.add_argument("--format", choices=["html", "csv"], default="html")
    options = parser.parse_args()
    _, small, large = (run(count, options.format) for count in (START_UP_ROWS, *options.rows))
    print(
        f"{options.rows[1] / options.rows[0]:.0f} times the rows: {large.cpu / small.cpu:.1f} times the CPU, "
        f"{large.megabytes / small.megabytes:.1f} times the memory. The first line is the cost of starting."
    )


if __name__ == "__main__":
    main()
