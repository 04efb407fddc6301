"""What a model is shown of a page and of its own recipe."""

import pytest

from tests import teashop as shop
from tests.chat_server import slot
from tests.teashop import tea_job, teas
from tests.workers.agent.scripts import FINISH, Model, plan, run_with, table_recipe

TEAS = teas(12)


def shown_after(step, source, tmp_path):
    with Model(plan("Teas"), {"Teas": [step, FINISH]}) as model:
        run_with(model, tea_job(source), tmp_path)
        return slot(model.asked("worker")[1], "data")


def test_an_outline_opens_with_each_columns_likeliest_field_and_not_the_menu(site, tmp_path):
    menu = "".join(f'<li><a href="/{n}">Name of the tea room {n}</a></li>' for n in range(30))
    source = shop.serve_list(site, TEAS, shop.cards, size=20, above=f'<ul class="menu">{menu}</ul>')

    lines = shown_after({"action": "open", "url": source}, source, tmp_path).split("\n")

    for column, value in (("name", TEAS[0].name), ("price", f"{TEAS[0].price:.2f}")):
        assert value in lines[lines.index(f"  For {column}:") + 1]


def test_a_trial_shows_values_as_they_will_be_stored_and_where_paging_ends(site, tmp_path):
    source = shop.serve_list(site, TEAS, size=20)
    shown = shown_after({"action": "try", "recipe": table_recipe(source)}, source, tmp_path)
    assert f'"price": {TEAS[0].price}}}' in shown
    assert "no later page is read" in shown


def changed(recipe, **change):
    recipe["layouts"][0]["readings"][0] |= change
    return recipe


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda url: table_recipe(url, name="Blend", price="Cost"), "There are no records"),
        (
            lambda url: changed(table_recipe(url), place={"kind": "element", "css": "h9"}),
            "has no text in any",
        ),
        (lambda url: changed(table_recipe(url), cut={"after": "#"}), f"leaves nothing of '{TEAS[0].name}'"),
        (lambda url: table_recipe(url) | {"route": [{"links": "a.tea"}]}, "lead to no page"),
    ],
)
def test_an_empty_trial_comes_with_its_cause(site, tmp_path, spoil, cause):
    source = shop.serve_list(site, TEAS, size=20)
    assert cause in shown_after({"action": "try", "recipe": spoil(source)}, source, tmp_path)
