"""Seeded properties of replaying a recipe on a page."""

import random
from html import escape

import pytest

from skills.recipe import Layout, Place, Reading, Records
from tests import teashop as shop
from tests.workers.extract.wild import wild_layout
from workers.extract.document import Document
from workers.extract.passages import quote_starts
from workers.extract.quotes import is_quoted_from, quote_fault
from workers.extract.replay import read_page

URL = "https://shop.example/list"
COLUMNS = ["first", "second", "third"]
WORDS = ["Jade", "São", "茶", "a&b", "<i>", "1,200", "3.5", "it's", '"x"', "-7", "Ørsted", "50%"]
NOISE = ["", "", "<!-- note -->", "<span hidden>ghost</span>", "<script>var x</script>", "\n  "]


def dressed(dice, text):
    """Markup that a reader would not notice."""
    words = (dice.choice(["{}", "<em>{}</em>", "<a href='#'>{}</a>"]).format(escape(w)) for w in text.split())
    return dice.choice(NOISE) + dice.choice([" ", "\n", "&nbsp;", "<br>"]).join(words) + dice.choice(NOISE)


def as_table(dice, records):
    order = dice.sample(COLUMNS, len(COLUMNS))
    html = shop.table([[dressed(dice, record.get(name, "")) for name in order] for record in records], order)
    return html, Records(kind="table", headers=tuple(COLUMNS)), lambda name: Place(kind="cell", name=name)


def fields(dice, record, template):
    return "".join(
        template.format(n, dressed(dice, record[n])) for n in dice.sample(list(record), len(record))
    )


def as_blocks(dice, records):
    html = "".join(f"<article>{fields(dice, record, '<p class={}>{}</p>')}</article>" for record in records)
    return html, Records(kind="block", css="article"), lambda name: Place(kind="element", css=f".{name}")


def as_runs(dice, records):
    html = "".join(f"<h3>Item</h3>{fields(dice, record, '<p class={}>{}</p>')}" for record in records)
    return html, Records(kind="run", css="h3"), lambda name: Place(kind="element", css=f".{name}")


def as_labels(dice, records):
    html = "".join(f"<dl>{fields(dice, record, '<dt>{}</dt><dd>{}</dd>')}</dl>" for record in records)
    return html, Records(kind="block", css="dl"), lambda name: Place(kind="label", css="dt", name=name)


@pytest.mark.parametrize("render", [as_table, as_blocks, as_runs, as_labels])
def test_replay_gives_back_the_records_that_a_page_was_made_from(render):
    for seed in range(60):
        dice = random.Random(seed)
        records = [
            {
                name: " ".join(dice.choices(WORDS, k=dice.randint(1, 3)))
                for name in COLUMNS
                if name == "first" or dice.random() < 0.75
            }
            for _ in range(dice.randint(1, 8))
        ]
        html, rule, place = render(dice, records)
        layout = Layout(records=rule, readings=tuple(Reading(column=n, place=place(n)) for n in COLUMNS))
        page = shop.page("List", html)
        read = read_page(Document(URL, page), [layout]).rows
        assert [{claim.column: claim.text for claim in row} for row in read] == records, seed
        saved, claims = Document(URL, page), [claim for row in read for claim in row]
        assert [claim for claim in claims if quote_fault(claim, "text", saved)] == [], seed
        starts = quote_starts(saved, claims)
        shown = saved.visible_text.replace("\n", " ")
        assert all(shown.startswith(claim.quote, at) for claim, at in zip(claims, starts, strict=True)), seed
        assert len(set(starts)) == len(claims), "equal values are told apart by their places"


def test_any_layout_reads_only_what_the_page_holds():
    teas = shop.teas(3)
    html = shop.detail(teas[0]).replace(
        "<dl>", shop.price_list(teas) + shop.cards(teas) + shop.links(teas) + "<dl>"
    )
    document, saved, claims = Document(URL, html), Document(URL, html), 0
    for seed in range(1500):
        layout = Layout.model_validate(wild_layout(random.Random(seed), COLUMNS))
        for claim in (claim for row in read_page(document, [layout]).rows for claim in row):
            claims += 1
            assert not claim.quote or (claim.place and is_quoted_from(saved, claim)), seed
            addresses = " ".join([URL, *(document.resolve(tea.path) for tea in teas)])
            assert claim.text in ("true", "false") or all(
                w in html + addresses for w in claim.text.split()
            ), seed
    assert claims > 500


def test_a_value_from_the_next_row_does_not_pass_for_this_one():
    document = Document(URL, "<p><b>Wren</b> Weight: 9 g</p><p><b>Robin</b> Weight: 18 g</p>")
    weight = Reading(column="weight", place=Place(kind="label", name="Weight"))
    layout = Layout(records=Records(kind="block", css="p"), readings=(weight,))
    [wren], [robin] = read_page(document, [layout]).rows

    assert quote_fault(wren, "text", document) == ""
    swapped = wren._replace(text=robin.text, quote=robin.quote)
    assert quote_fault(swapped, "text", document) == "the quote is not at its place on the page"


def test_a_row_that_only_a_style_crosses_out_is_doubted():
    html = '<table><tr><th>Name<th>Size<tr><td>Ash<td>1<tr style="text-decoration: line-through"><td>Elm<td>2'
    name = Reading(column="name", place=Place(kind="cell", name="Name"))
    layout = Layout(records=Records(kind="table", headers=("Name", "Size")), readings=(name,))
    doubts = [claim.doubt for [claim] in read_page(Document(URL, html), [layout]).rows]
    assert doubts == ["", "its row is crossed out on the page"]
