"""Records whose end tags are missing."""

import pytest

from tests.running import assert_gives, job_of, run
from tests.workers.documents.reading import opened

PARTS = '<h3>Part {0}</h3><span class="price">${0}.50</span>'
CARDS = {
    "div": f'<div class="card">{PARTS}',
    "article": f"<article>{PARTS}",
    "no class": f"<div>{PARTS}",
    "capitals": f'<DIV CLASS="card">{PARTS}',
    "only the wrapper is open": f'<div class="column"><div class="card">{PARTS}</div>',
    "two are open": f'<div class="card"><div class="body">{PARTS}',
}


def listed(cards):
    return f'<title>Parts</title><h1>Parts</h1><div class="list">{"".join(cards)}</div><footer>Bye</footer>'


def records(html, css):
    document = opened(html.encode(), "a.html")
    return [document.text([node]).removesuffix("\nBye") for node in document.select(css)]


def test_a_card_that_lacks_a_value_does_not_get_the_next_ones(site, tmp_path):
    def card(n):
        price = f'<span class="price">${n}.50</span>' if n % 7 else ""
        return f'<div class="card"><h3>Part {n}</h3>{price}<p class="town">Town {n % 13}</p>'

    site.serve("/parts", listed(map(card, range(1, 121))) + '<a rel="next" href="/parts2">Next</a>')
    site.serve("/parts2", listed(map(card, range(121, 123))))
    outcome = run(job_of("Every part", site.url("/parts"), "name", "price:number", "town"), tmp_path)
    expected = [(f"Part {n}", n + 0.5 if n % 7 else None, f"Town {n % 13}") for n in range(1, 123)]
    assert_gives(outcome, expected)


@pytest.mark.parametrize("count", [2, 40])
@pytest.mark.parametrize("card", CARDS.values(), ids=CARDS)
def test_each_card_holds_only_its_own_text(card, count):
    html = listed(map(card.format, range(count)))
    assert records(html, ".list > :not(footer)") == [f"Part {n}\n${n}.50" for n in range(count)]


def test_more_cards_than_elements_may_be_nested():
    html = listed(f'<div class="card"><b>{n}</b>' for n in range(10_100))
    assert records(html, ".card") == [str(n) for n in range(10_100)]


def test_only_some_cards_are_left_open():
    html = listed(CARDS["div"].format(n) + ("</div>" if n % 3 else "") for n in range(30))
    assert records(html, ".list > .card") == [f"Part {n}\n${n}.50" for n in range(30)]


def test_open_cards_stay_in_their_groups():
    groups = (f'<div class="group"><h2>{g}</h2>{CARDS["div"].format(g) * 2}</div>' for g in range(3))
    assert records(listed(groups), ".list > .group") == [
        f"{g}\nPart {g}\n${g}.50\nPart {g}\n${g}.50" for g in range(3)
    ]


@pytest.mark.parametrize("stray", ["<div>", "<script>$('<div>'); $('<div>'); $('<div>')</script>"])
def test_a_thread_that_is_nested_on_purpose_stays_so(stray):
    thread = '<div class="post"><p>Yes</p>' * 4 + "</div>" * 4
    assert len(records(stray + thread, ".post .post")) == 3
