"""One value or row that a person points at mends the others like it."""

import json

import pytest

from orchestrator.fixing.actions import ChangeColumn, NoValue, Point, Tick, Unwanted, UseField
from tests import teashop as shop
from tests.nursery import rowcall
from tests.orchestrator.fixing.reviewing import act, point, review, table, undo
from tests.running import job_of, rows, run, summary
from tests.teashop import page, tea_job, teas
from workboard.errors import BadInput

TEAS = teas(12)


def cards(some, more=lambda tea: "", kind="card"):
    return "".join(
        f'<div class="{kind}"><h3 class="name">{t.name}</h3><p class="origin">{t.origin}</p>'
        f'<p class="price">${t.price:.2f}</p>{more(t)}</div>'
        for t in some
    )


def members(tea):
    return f'<p class="club">Lot {len(tea.name)} / members pay ${tea.price - 2:.2f} until May</p>'


def test_a_value_mends_its_column_on_every_page_and_lasts(site, tmp_path):
    source = shop.serve_list(site, TEAS, lambda some: cards(some, members), size=6)
    run(job := tea_job(source), tmp_path)
    site.clear()
    wanted = [tea._replace(price=round(tea.price - 2, 2)) for tea in TEAS]
    action = point(tmp_path, source, ".club", 1, column="price", row=1, text=f"{wanted[1].price:.2f}")

    proposal = review(tmp_path, lambda fixer: fixer.propose(action))
    assert [(c.row, c.before, c.after) for c in proposal.changed] == [
        (row, old.price, new.price) for row, (old, new) in enumerate(zip(TEAS, wanted, strict=True))
    ]
    assert table(tmp_path) == TEAS

    act(tmp_path, action)
    assert (table(tmp_path), site.requests, summary(tmp_path)["verdict"]) == (wanted, [], "review")
    undo(tmp_path)
    assert table(tmp_path) == TEAS
    act(tmp_path, action)
    assert rows(run(job, tmp_path)) == wanted
    review(tmp_path, lambda fixer: fixer.accept())
    assert "Cells changed: 0" in rowcall("refresh", tmp_path)
    again = run(job, tmp_path / "again")
    assert (rows(again), again.verdict) == (wanted, "trusted")


def test_a_column_is_added_retyped_and_read_from_a_runner_up(site, tmp_path):
    source = shop.serve_list(site, TEAS, lambda some: cards(some, members), size=12)
    run(job := tea_job(source), tmp_path)

    act(tmp_path, point(tmp_path, source, ".club", 4, column="lot", text=str(len(TEAS[4].name))))
    act(tmp_path, ChangeColumn(column="lot", type="integer"))
    assert table(tmp_path) == rows(run(job, tmp_path)) == [(*tea, len(tea.name)) for tea in TEAS]

    options = review(tmp_path, lambda fixer: fixer.fields("origin"))
    assert [each.samples[0] for each in options if each.is_chosen] == [TEAS[0].origin]
    other = next(each for each in options if each.samples[0] == TEAS[0].name)
    act(tmp_path, UseField(column="origin", field=other.name))
    assert [row[1] for row in table(tmp_path)] == [tea.name for tea in TEAS]


def test_a_cell_that_should_be_empty_empties_its_kind_only(site, tmp_path):
    def offer(tea):
        return f'<b class="offer {"sale" if tea.price < 20 else "usual"}">${tea.price - 1:.2f}</b>'

    source = shop.serve_list(site, TEAS, lambda some: cards(some, offer), size=12)
    run(tea_job(source, {"name": "sale", "type": "number", "selector": ".offer"}), tmp_path)
    act(tmp_path, NoValue(row=next(at for at, tea in enumerate(TEAS) if tea.price >= 20), column="sale"))
    assert [row[3] for row in table(tmp_path)] == [
        round(t.price - 1, 2) if t.price < 20 else None for t in TEAS
    ]


def test_two_unwanted_rows_take_their_kind_with_them(site, tmp_path):
    listed = (
        cards(TEAS[:4])
        + cards(TEAS[4:6], kind="card advert")
        + cards(TEAS[6:10])
        + cards(TEAS[10:], kind="card advert")
    )
    run(tea_job(site.serve("/teas", page("Teas", listed)), records=".card"), tmp_path)
    proposal = act(tmp_path, Unwanted(rows=(4, 11)))
    assert (proposal.removed, table(tmp_path)) == ([4, 5, 10, 11], TEAS[:4] + TEAS[6:10])


@pytest.mark.parametrize(
    "more", [cards(TEAS[8:], kind="tile"), shop.price_list(TEAS[8:])], ids=["alike", "unlike"]
)
def test_a_missed_record_brings_its_kind(site, tmp_path, more):
    source = site.serve(
        "/teas", page("Teas", f"<section>{cards(TEAS[:8])}</section><section>{more}</section>")
    )
    run(job := tea_job(source, records="div.card"), tmp_path)
    proposal = act(tmp_path, point(tmp_path, source, ".tile h3, tbody td:first-child", 1, column="name"))
    assert (proposal.added, proposal.removed) == ([8, 9, 10, 11], [])
    assert table(tmp_path) == rows(run(job, tmp_path)) == TEAS
    undo(tmp_path)
    assert table(tmp_path) == TEAS[:8]


def test_a_value_on_a_rows_own_page_is_read_from_all_such_pages(site, tmp_path):
    source = shop.serve_details(site, TEAS, size=6)
    run(job_of(shop.QUERY, source, shop.COLUMNS[0], records="li.item"), tmp_path)
    act(tmp_path, point(tmp_path, site.url(TEAS[2].path), "dd", column="origin", row=2))
    assert table(tmp_path) == [tea[:2] for tea in TEAS]


def test_a_key_on_another_page_replaces_the_wrong_list(site, tmp_path):
    others = teas(20)[12:]
    site.serve("/archive", page("Archive", shop.price_list(others)))
    source = site.serve("/", page("Teas", shop.price_list(TEAS) + '<a href="/archive">Archive</a>'))
    run(tea_job(source), tmp_path)
    assert table(tmp_path) == TEAS
    act(tmp_path, point(tmp_path, site.url("/archive"), "tbody td", 3, column="name", row=0))
    assert table(tmp_path) == others


def test_a_source_that_gave_nothing_can_be_taught_and_undoing_makes_it_partial_again(site, tmp_path):
    source = site.serve("/teas", page("Notice", "<p>Closed.</p>" + shop.links(TEAS)))
    assert run(job_of("Zzz", source, "code:url"), tmp_path, web={"max_pages": 1}).verdict == "partial"
    act(tmp_path, point(tmp_path, source, "li a", 2, column="code"))
    assert table(tmp_path) == [(site.url(tea.path),) for tea in TEAS]
    undo(tmp_path)
    assert (table(tmp_path), summary(tmp_path)["verdict"]) == ([], "partial")


def test_a_review_fetches_nothing_out_of_scope_or_without_the_runs_login(site, make_site, tmp_path):
    source, other = shop.serve_list(site, TEAS, size=12), make_site()
    run(tea_job(source), tmp_path, web={"cookies": {"session": "member-secret-1234"}})
    site.clear()
    for url, why in (
        (other.serve("/", "<p>Hi</p>"), "out of scope"),
        (site.serve("/new", "<p>Hi</p>"), "login"),
    ):
        with pytest.raises(BadInput, match=why):
            review(tmp_path, lambda fixer, url=url: fixer.page(url))
    assert site.requests == other.requests == []


def test_a_ticked_cell_stays_when_another_is_pointed_at(site, tmp_path):
    reduced = {tea: tea.price - 2 for tea in TEAS[::3]}

    def offer(tea):
        return f'<p class="offer">${reduced[tea]:.2f}</p>' if tea in reduced else '<p class="post">$1.00</p>'

    source = shop.serve_list(site, TEAS, lambda some: cards(some, offer), size=12)
    run(job_of("Teas", source, "name", {"name": "price", "type": "number", "selector": ".price"}), tmp_path)
    act(tmp_path, Tick(row=1, column="price"))
    act(tmp_path, point(tmp_path, source, ".offer", column="price", row=0))
    assert table(tmp_path) == [(tea.name, round(reduced.get(tea, tea.price), 2)) for tea in TEAS]


def test_in_data_the_text_says_what_is_meant(tmp_path):
    items = [{"code": f"T{at}", "title": tea.name, "from": tea.origin} for at, tea in enumerate(TEAS)]
    (source := tmp_path / "teas.json").write_text(json.dumps({"teas": items}))
    run(job_of("Teas", str(source), {"name": "name", "field": "code"}), out := tmp_path / "out")
    act(out, Point(url=source.as_uri(), element=0, text=TEAS[3].name, column="name", row=3))
    act(out, Point(url=source.as_uri(), element=0, text=TEAS[0].origin, column="origin"))
    assert table(out) == [tea[:2] for tea in TEAS]


def test_any_row_of_a_very_long_table_can_be_pointed_at(site, tmp_path, monkeypatch):
    monkeypatch.setattr("workers.fetch.pages.LARGE", 10_000)
    monkeypatch.setattr("workers.documents.long_table.SLICE_ROWS", 100)
    listed = "".join(f"<tr><td>Part {n}<td>{n % 50}" for n in range(700))
    source = site.serve("/", f"<title>Parts</title><table><tr><th>Part<th>Stock{listed}</table>")
    run(job_of("Every part", source, "part", "stock"), tmp_path)

    async def rows_shown(fixer):
        await fixer.keep(await fixer.propose(ChangeColumn(column="stock", type="integer")))
        return len((await fixer.page(source)).select("tr"))

    assert review(tmp_path, rows_shown) == 701
