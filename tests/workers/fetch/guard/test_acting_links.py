"""No run requests a link that acts, and a logged-in list is still read in full."""

import pytest
from click.testing import CliRunner

from rowcall.cli import commands
from tests import teashop as shop
from tests.running import assert_gives, job_of, rows, run, save_csv, says
from tests.teashop import page, table, tea_job, teas
from tests.workers.agent.scripts import FINISH, Model, apply, plan, run_with, table_recipe

TEAS = teas(11)
LOGIN = {"cookies": {"session": "opensesame"}}
ENGLISH = (
    "<nav><a href=/logout>Log out</a> <a href=/mail/off?u=7>Unsubscribe</a> "
    "<a href=/basket/empty>Empty basket</a></nav>",
    "<a href=/tea/{n}/delete>Delete</a> <a href='/teas?add-to-cart={n}'>Add to cart</a>",
)
# Basque, which no list of words here knows, at addresses that say nothing.
UNKNOWN = (
    "<ul><li><a href=/m/irten>Saioa itxi</a><li><a href=/m/hustu>Saskia hustu</a>"
    "<li><a href=/m/utzi>Harpidetza utzi</a></ul>",
    "<a href=/x/{n}>Ezabatu</a> <a href=/y/{n}><i class=g7></i></a> <a href=/z/{n}>Erosi {name}</a>",
)


def serve_account(site, wording, view="<a href={path}>{name}</a>"):
    """Three pages of a list, the last with one row. Gives the paths that do no harm."""
    menu, buttons = wording
    harmless = {"/", "/robots.txt", "/sitemap.xml", "/teas"}
    for number, first in enumerate(range(0, len(TEAS), 5), 1):
        lines = [
            [cell.format(n=first + n + 1, name=tea.name, path=tea.path) for cell in (view, buttons)]
            for n, tea in enumerate(TEAS[first : first + 5])
        ]
        body = f"{menu}<h1>Our teas</h1>{table(lines, ('Name', ''))}{shop.next_link('/teas', number, 3)}"
        site.serve(f"/teas?page={number}" if first else "/teas", page("Our teas", body))
        harmless.add(f"/teas?page={number}")
    for tea in TEAS:
        site.serve(tea.path, shop.detail(tea).replace("<main>", f"{menu}<main>"))
    return harmless | {tea.path for tea in TEAS}


@pytest.mark.parametrize(
    ("wording", "web"),
    [(ENGLISH, LOGIN), (UNKNOWN, LOGIN), (ENGLISH, {})],
    ids=["login", "unknown", "public"],
)
def test_a_list_is_read_in_full_and_nothing_else_is_asked_for(site, tmp_path, wording, web):
    harmless = serve_account(site, wording)
    job = tea_job(site.url("/teas"))
    assert rows(run(job, tmp_path / "preview", web, preview=True))
    for folder in ("new recipe", "saved recipe"):
        outcome = run(job, tmp_path / folder, web)
        assert_gives(outcome, TEAS)
        assert says(outcome, "were not followed")
    assert outcome.summary()["recipes_reused"] == 1
    assert set(site.requests) <= harmless


def test_a_search_for_examples_that_are_nowhere_leaves_menus_and_sitemaps_alone(site, tmp_path):
    harmless = serve_account(site, UNKNOWN)
    listed = "".join(f"<url><loc>{site.url(path)}</loc></url>" for path in ("/m/irten", "/x/3", "/logout"))
    site.serve("/sitemap.xml", f"<urlset>{listed}</urlset>", content_type="application/xml")
    examples = save_csv(tmp_path / "examples.csv", ("name", "origin", "price"), ("Rooibos", "Peru", "1.11"))
    run(tea_job(site.url("/teas")), tmp_path / "out", LOGIN, examples=examples)
    assert "/sitemap.xml" in site.requests
    assert set(site.requests) <= harmless


def test_a_menu_leads_to_the_list_if_it_is_named_as_the_rows_are(site, tmp_path):
    harmless = serve_account(site, UNKNOWN)
    front = "<nav><a href=/m/irten>Saioa itxi</a> <a href=/teas>{}</a></nav><h1>Welcome back</h1>"
    job = tea_job(site.serve("/", page("Account", front.format("Denda"))))
    outcome = run(job, tmp_path / "unnamed", LOGIN)
    assert outcome.stop_reason == "nothing_found"
    assert says(outcome, site.url("/teas"), "as sources")

    site.serve("/", page("Account", front.format("My teas")))
    assert_gives(run(job, tmp_path / "named", LOGIN), TEAS)
    assert set(site.requests) <= harmless


def test_a_saved_route_whose_links_are_not_shown_to_be_harmless_ends_as_partial(site, tmp_path):
    serve_account(site, ("", ""))
    job = tea_job(site.url("/teas"))
    assert_gives(run(job, tmp_path / "public"), TEAS)
    serve_account(site, ("", ""), view="{name} <a href={path}>Ikusi</a>")
    site.clear()
    outcome = run(job, tmp_path / "private", LOGIN)
    assert not outcome.is_complete
    assert "name it as a source" in outcome.failures[0].reason
    assert not [path for path in site.requests if path.startswith("/tea/")]


def test_a_redirect_to_an_action_is_not_followed(site, tmp_path):
    harmless = serve_account(site, ENGLISH)
    site.serve(TEAS[7].path, "", 302, {"Location": "/account/sign-out"})
    site.serve(TEAS[8].path, "", 302, {"Location": "/mail/off?u=7"})
    outcome = run(tea_job(site.url("/teas")), tmp_path, LOGIN)
    assert ["may change something" in failure.reason for failure in outcome.failures] == [True, True]
    assert set(site.requests) <= harmless


def test_a_next_link_that_acts_is_a_lost_page(site, tmp_path):
    more = "<a href='/teas?page=2&action=delete&id=4'>Next</a>"
    outcome = run(tea_job(site.serve("/teas", page("Teas", shop.price_list(TEAS) + more))), tmp_path)
    assert outcome.stop_reason == "pages_lost"
    assert not [path for path in site.requests if "delete" in path]


def test_a_logged_in_table_can_be_checked_against_the_site(site, tmp_path):
    harmless = serve_account(site, UNKNOWN)
    run(tea_job(site.url("/teas")), tmp_path, LOGIN)
    site.clear()
    arguments = ["verify", str(tmp_path), "--live", "--cookie", "session=opensesame", "--browser", "never"]
    result = CliRunner().invoke(commands, arguments)
    assert result.exit_code == 0, result.output
    assert {tea.path for tea in TEAS} <= set(site.requests) <= harmless


def test_a_model_is_refused_with_the_reason_and_its_search_keeps_to_the_same_rule(site, tmp_path):
    harmless = serve_account(site, (ENGLISH[0] + UNKNOWN[0], UNKNOWN[1]))
    steps = [
        {"action": "open", "url": site.url("/mail/off?u=7")},
        {"action": "read", "url": site.url("/x/2")},
        {"action": "search", "text": TEAS[10].name},
        {"action": "try", "recipe": table_recipe(site.url("/m/irten"))},
        {"action": "open", "url": site.url(TEAS[0].path)},
        apply(table_recipe(site.url("/tea/3/delete")), then_finish=False),
        FINISH,
    ]
    with Model(plan("Teas"), {"Teas": steps}) as model:
        run_with(model, tea_job(site.url("/teas")), tmp_path, web=LOGIN)
    told = str(model.asked("worker"))
    for reason in ("its words name an action", "nothing shows that it only", "its address names an action"):
        assert reason in told
    assert {tea.path for tea in TEAS} <= set(site.requests) <= harmless


@pytest.mark.parametrize("address", ["/sql-{}.html", "/{}.html", "/commands/{}", "/redis/{}/"])
def test_a_manual_s_pages_about_actions_are_read(site, tmp_path, address):
    names = ["append", "delete", "expire", "logout", "remove", "select", "subscribe", "unsubscribe", "watch"]
    for number, name in enumerate(names):
        facts = f"<h1>{name.upper()}</h1><dl><dt>Since version</dt><dd>{number + 1}</dd></dl>"
        site.serve(address.format(name), page(name.upper(), facts))
    index = "".join(f"<li><a href={address.format(name)}>{name.upper()}</a>" for name in names)
    source = site.serve("/", page("Commands", f"<h1>Commands</h1><ul>{index}</ul>"))
    outcome = run(job_of("Every command", source, "command", "since version:integer"), tmp_path)
    assert_gives(outcome, [(name.upper(), number + 1) for number, name in enumerate(names)])
    assert not says(outcome, "were not followed")
