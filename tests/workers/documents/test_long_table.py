"""A very long table is parsed in slices. That must never show in its rows."""

import random

import pytest
from click.testing import CliRunner

from rowcall.cli import commands
from skills.recipe import Layout, Place, Reading, Records
from tests.running import job_of, rows, run
from workers.crawl.doubting import doubt_placeholders
from workers.crawl.sliced import read_slices
from workers.documents import long_table
from workers.documents.html import parse_html
from workers.extract.replay import read_page

URL = "http://shop.test/parts"
HEAD = "<tr><th>Part</th><th>Maker</th><th>Sales</th></tr>"
LAYOUT = Layout(
    records=Records(kind="table", headers=("Part", "Maker", "Sales")),
    readings=(
        *(Reading(column=name, place=Place(kind="cell", name=name)) for name in ("Part", "Maker", "Sales")),
        Reading(column="link", place=Place(kind="cell", name="Part", inner="a", attribute="href")),
    ),
    required=("Part",),
)
COUNT = 1000
# Each changes how other rows read, or where they are.
ODD_ROWS = {
    "ditto": "<tr><td>Odd</td><td>&quot;</td><td>5</td></tr>",
    "group": '<tr><td colspan="3">Imports</td></tr>',
    "span": '<tr><td>Odd</td><td rowspan="400">Shared</td><td>5</td></tr>',
    "headers": "<tr><th>Maker</th><th>Part</th><th>Sales</th></tr>",
    "total": "<tr><td>Total north</td><td></td><td>{total}</td></tr>",
    "stray": "<tr><b>Note</b><td>Odd</td><td>Odd</td><td>5</td></tr>",
    "note": "<tr><td>Odd</td><td><small>All figures in thousands.</small></td><td>5</td></tr>",
    "comment": "<!--",
    "script": "<script>",
    "nested": f"<tr><td><table>{HEAD}<tr><td>Inner</td><td>Odd</td><td>5</td></tr></table></td></tr>",
    "wider": "<tr><td>Odd</td><td>Odd</td><td>5</td><td>More</td></tr>",
}
AROUND = [
    "{}",
    "<h1>Parts</h1>{}<p>All figures in thousands.</p><footer><a href='/'>Home</a></footer>",
    f"<table>{HEAD}<tr><td>First</td><td>A</td><td>1</td></tr></table>{{}}"
    f"<table>{HEAD}<tr><td>Last</td><td>Z</td><td>2</td></tr></table>",
    "<style>tr:nth-child(n+300) {{display: none}}</style>{}",
]


@pytest.fixture
def short_slices(monkeypatch):
    monkeypatch.setattr(long_table, "SLICE_ROWS", 320)
    monkeypatch.setattr(long_table, "LEAST_SLICES", 2)


def page(dice, around="{}", odd="", at=0):
    def row(number):
        name = dice.choice(["P{0}", '<a href="/p/{0}">P{0}</a>', "<b><i>P</b>{0}</i>", "P{0}<br>", ""])
        maker = dice.choice(["Acme &amp; Co", "<span hidden>x</span>Bolt", "<s>Old</s> New", ""])
        cell, end = dice.choice([("</td>", "</tr>\n"), ("", "")])
        return f"<tr class=r><td>{name.format(number)}{cell}<td>{maker}{cell}<td>{number + 100}{cell}{end}"

    lines = list(map(row, range(COUNT)))
    lines.insert(at, odd.format(total=sum(range(100, at + 100))))
    return around.format(f"<table>{HEAD}{''.join(lines)}</table>")


def is_sliced_and_reads_as_whole(html):
    sample = long_table.abridged(URL, html, "Every part", converted=False)
    if sample is None:
        return False
    rest, keyed = read_slices(sample.slices(), [LAYOUT], None)
    whole = read_page(parse_html(URL, html), [LAYOUT])
    doubt_placeholders(whole.rows + whole.incomplete)
    assert rest._replace(rows=list(keyed)) == whole
    return True


@pytest.mark.parametrize("around", AROUND)
def test_slices_give_the_claims_and_places_of_the_whole_page(short_slices, around):
    assert is_sliced_and_reads_as_whole(page(random.Random(0), around)) == ("nth-child" not in around)


@pytest.mark.parametrize("kind", ODD_ROWS)
def test_a_row_that_bears_on_others_does_so_wherever_it_stands(short_slices, kind):
    dice = random.Random(kind)
    sliced = [
        is_sliced_and_reads_as_whole(page(dice, AROUND[1], ODD_ROWS[kind], at)) for at in (3, 518, COUNT)
    ]
    assert not sliced[1]


@pytest.mark.parametrize(
    ("head", "row"),
    [
        (
            "<tr><td><b>Part</b><td><b>Maker</b><td><b>Sales</b>",
            lambda n: f"<tr><td>P{n}<td>{n + 1}<td>{n * 7}",
        ),
        (HEAD, lambda n: f"<tr><td>P{n}<td>{'Checking' if n > 300 else 'Savings'}<td>5"),
        (HEAD, lambda n: f"<tr><td>P{n}<td>{'<span>Maker</span> Acme' * (n != 500)}<td>5"),
    ],
    ids=["ranks", "placeholders", "repeated labels"],
)
def test_what_is_decided_from_many_rows_is_decided_alike_in_each_slice(short_slices, head, row):
    assert is_sliced_and_reads_as_whole(
        AROUND[1].format(f"<table>{head}{''.join(map(row, range(COUNT)))}</table>")
    )


def parts(count):
    return [(f"P-{n:05}", f"Harbour Works and Partners Ltd {n % 97}", n * 7 % 5000) for n in range(count)]


def table_of(listed):
    body = "".join(
        f"<tr><td>{part}</td><td>{maker}</td><td>{sales}</td></tr>\n" for part, maker, sales in listed
    )
    return f"<!doctype html><title>Parts</title><h1>Parts</h1><table>{HEAD}{body}</table>"


def test_a_run_gives_every_row_with_a_quote_that_verifies_on_the_whole_page(site, tmp_path):
    site.serve("/", table_of(parts(7000)))
    assert long_table.abridged(URL, table_of(parts(7000)), "", converted=False)
    outcome = run(job_of("Every part", site.url("/"), "part", "maker", "sales:integer"), tmp_path)
    assert rows(outcome) == parts(7000)
    assert (outcome.verdict, outcome.merged.doubtful) == ("trusted", 0)
    verified = CliRunner().invoke(commands, ["verify", str(tmp_path)])
    assert verified.exit_code == 0, verified.output


def test_the_sample_holds_the_rows_that_the_query_names():
    listed = parts(7000)
    listed[3333] = ("P-03333", "Zephyr", 5)
    sample = long_table.abridged(URL, table_of(listed), "Parts by zephyr", converted=False)
    assert "Zephyr" in sample.visible_text
    assert len(sample.select("tr")) < 1300


@pytest.fixture
def small_pages_sliced(short_slices, monkeypatch):
    monkeypatch.setattr("workers.fetch.pages.LARGE", 10_000)
    monkeypatch.setattr(long_table, "SLICE_ROWS", 150)


def test_links_that_the_query_names_are_taken_from_the_whole_table(small_pages_sliced, site, tmp_path):
    names = [f"gtk_window_op{n}" if 400 <= n < 424 else f"cairo_thing{n % 50}_op{n}" for n in range(COUNT)]
    index = "".join(f'<tr><td><a href="/f?{name}">{name}</a></td><td>release 3.0</td></tr>' for name in names)
    site.serve("/", f"<title>Index</title><h1>Index</h1><table><tr><th>Symbol<th>Since</tr>{index}</table>")

    def function(request):
        name = request.path.partition("?")[2]
        listed = "".join(
            f"<tr><td>{name}_arg{n}<td>{kind}" for n, kind in enumerate(["int", "char*", "bool"])
        )
        return (
            f"<title>{name}</title><h1>{name}</h1><h2>Parameters</h2><table><tr><th>Parameter<th>Type{listed}"
        )

    site.route("/f", function)
    job = job_of("The parameters of all gtk_window_ functions", site.url("/"), "parameter", "type")
    assert len(rows(run(job, tmp_path, web={"max_pages": 100}))) == 3 * 24


def test_a_later_page_may_word_a_header_differently(small_pages_sliced, site, tmp_path):
    listed = parts(1000)
    site.serve("/?page=1", table_of(listed[:500]) + '<a rel="next" href="/?page=2">Next</a>')
    site.serve("/?page=2", table_of(listed[500:]).replace("<th>Sales", "<th>Revenue"))
    job = job_of("Every part", site.url("/?page=1"), "part", "maker", "sales:integer")
    assert rows(run(job, tmp_path)) == listed


def test_a_script_that_shows_fewer_rows_does_not_replace_the_table(small_pages_sliced, site, tmp_path):
    trim = "<script>[...document.querySelectorAll('tr')].slice(101).forEach(row => row.remove())</script>"
    site.serve("/", f'{table_of(parts(1000))}<div class="tab-pane"></div>{trim}')
    job = job_of("Every part", site.url("/"), "part", "maker", "sales:integer")
    assert rows(run(job, tmp_path, web={"browser": "auto"})) == parts(1000)
