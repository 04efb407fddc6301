"""CPU time and peak memory of a whole run on one large source, under a 4 GB cap. Linux only.

python benchmarks/sizes.py SHAPE ROWS
"""

import io
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

HEAD = ["Name", "Price", "Stock", "Town"]
COLUMNS = ["name", "price:number", "stock:integer", "town"]
CAP = 4 * 2**30
ROWS_A_PAGE = 45
Rows = list[list[str]]


def table(rows: Rows) -> bytes:
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>\n" for row in rows)
    return f"<title>Parts</title><table><tr><th>{'<th>'.join(HEAD)}</tr>{body}</table>".encode()


def cards(rows: Rows, end: str = "</div>") -> bytes:
    card = (
        '<div class="card"><h3>{}</h3><b class="price">{}</b> <i class="stock">{}</i><p class="town">{}</p>'
    )
    return f"<title>Parts</title><div>{''.join(card.format(*row) + end for row in rows)}</div>".encode()


def workbook(rows: Rows) -> bytes:
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"strings_to_numbers": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([HEAD, *rows]):
            sheet.write_row(number, 0, row)
    return file.getvalue()


def pdf(rows: Rows) -> bytes:
    from reportlab.pdfgen.canvas import Canvas

    file = io.BytesIO()
    canvas = Canvas(file, initialFontSize=10)
    for start in range(0, len(rows), ROWS_A_PAGE):
        for y, row in enumerate([HEAD, *rows[start : start + ROWS_A_PAGE]]):
            for x, text in enumerate(row):
                canvas.drawString(72 + 120 * x, 740 - 14 * y, text)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


SHAPES = {
    "table": ("html", table),
    "cards": ("html", cards),
    "unclosed": ("html", lambda rows: cards(rows, end="")),
    "json": ("json", lambda rows: json.dumps([dict(zip(HEAD, row, strict=True)) for row in rows]).encode()),
    "csv": ("csv", lambda rows: "\n".join(map(",".join, [HEAD, *rows])).encode()),
    "xlsx": ("xlsx", workbook),
    "pdf": ("pdf", pdf),
}


def main(shape: str, count: int) -> None:
    ending, make = SHAPES[shape]
    with tempfile.TemporaryDirectory() as folder:
        source, out = Path(folder, f"parts.{ending}"), Path(folder, "out")
        rows = [
            [f"Spare part {n}", f"{n % 997}.50", str(n % 89), f"Market town {n % 313}"] for n in range(count)
        ]
        size = source.write_bytes(make(rows))
        del rows  # a child's peak memory starts at its parent's
        command = [str(Path(sys.executable).with_name("rowcall")), "run", "Every part", "--sources-only"]
        command += ["--from", str(source), "--out", str(out), "--key", "name"]
        command += [f"--column={column}" for column in COLUMNS]
        done = subprocess.run(
            command,
            env={**os.environ, "ROWCALL_HOME": str(Path(folder, "home"))},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
            capture_output=True,
            text=True,
        )
        if not (out / "summary.json").exists():
            sys.exit(done.stderr)
        summary = json.loads((out / "summary.json").read_text())
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{shape}: {size / 2**20:.1f} MB, {used.ru_utime + used.ru_stime:.0f} s of CPU, "
        f"peak {used.ru_maxrss // 1024} MB, {summary['rows']} of {count} rows, {summary['stop_reason']}",
        *(page["reason"] for page in summary["failed_pages"]),
    )


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
