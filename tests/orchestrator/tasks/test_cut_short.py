"""A list that the browser could not load to its end."""

import json

import pytest

from orchestrator.verify.run import verify
from tests import teashop as shop
from tests.running import assert_gives, rows, run

TEAS = shop.teas(12)
LOAD_MORE = """<button id=more>Load more</button><script>more.onclick = async () => {
  const reply = await fetch('/more?n=' + list.children.length);
  if (!reply.ok) return;
  list.insertAdjacentHTML('beforeend', await reply.json());
  if (list.children.length == 3) more.remove() }</script>"""


@pytest.mark.parametrize("show", [shop.cards, shop.links], ids=["of rows", "of links to rows"])
def test_the_run_is_partial_until_the_same_command_has_drawn_it_again(site, tmp_path, show):
    def serve_part(number):
        part = json.dumps(show(TEAS[4 * number : 4 * number + 4]))
        site.serve(f"/more?n={number}", part, content_type="application/json")

    for tea in TEAS:
        site.serve(tea.path, shop.detail(tea))
    welcome = "<p>" + "We have kept a shop by the harbour for years. " * 6 + "</p>"
    body = f"<h1>Our teas</h1>{welcome}<div id=list>{show(TEAS[:4])}</div>{LOAD_MORE}"
    job = shop.tea_job(site.serve("/teas", shop.page("Our teas", body)))
    serve_part(1)
    site.serve("/more?n=2", "Down", 500)
    web = {"browser": "auto", "retries": 0}

    partial = run(job, tmp_path, web)
    assert (partial.stop_reason, rows(partial)) == ("pages_lost", TEAS[:8])

    serve_part(2)
    assert_gives(run(job, tmp_path, web), TEAS)
    assert verify(tmp_path).ok
