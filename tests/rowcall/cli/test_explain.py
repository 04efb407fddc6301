"""`rowcall explain` says why each choice won, and its accounts agree with each other."""

import json
from collections import Counter

import numpy as np
import pytest

from orchestrator.tracing.reasons import ADDED
from tests import teashop as shop
from tests.nursery import rowcall
from tests.running import run
from workboard.errors import BadInput
from workers.induction.attribution import group_of

TEAS = shop.teas(14)


def two_prices(some):
    lines = ((tea.name, tea.origin, f"${tea.price:.2f}", f"${tea.price * 0.9:.2f}") for tea in some)
    return shop.table(lines, ("Name", "Origin", "Price", "Members"))


@pytest.fixture
def folder(site, tmp_path):
    shop.serve_list(site, TEAS, two_prices, size=20)
    run(shop.tea_job(shop.serve_home(site, ("/teas", "Our teas"))), tmp_path / "out")
    return tmp_path / "out"


def test_a_field_is_set_against_its_runner_up(folder):
    [price] = json.loads(rowcall("explain", folder, "--column", "price", "--json"))

    assert (price["column"], price["chosen"]) == ("price", "Price")
    assert price["runner_up"].startswith("Members")
    assert sum(price["features"].values()) == pytest.approx(price["margin"], abs=0.02)
    assert list(price["stages"].values())[-1] == pytest.approx(price["margin"], abs=0.02)
    printed = rowcall("explain", folder, "--column", "price")
    assert "Column price: Price" in printed
    assert f"For: {max(price['features'], key=price['features'].get)}" in printed


def test_exchanging_a_group_of_features_costs_what_attribution_gives_it(folder):
    pairs = []
    for reason in json.loads(rowcall("explain", folder, "--json")):
        shares = Counter()
        for name, share in reason["features"].items():
            shares[group_of(name)] += share * (name != ADDED)
        # An exchange takes a group's share from the winner and gives it to the loser.
        if reason["margin"] is not None:
            pairs += [
                (shares[group], (reason["margin"] - after) / 2) for group, after in reason["patched"].items()
            ]
    assert len(pairs) > 10
    assert np.corrcoef(np.array(pairs).T)[0, 1] > 0.95


def test_the_link_and_the_pages_are_explained_too(folder, site):
    chosen = {each["choice"]: each["chosen"] for each in json.loads(rowcall("explain", folder, "--json"))}
    assert chosen["link"] == "Our teas"
    assert site.url("/teas") in chosen["route"]


def test_an_unknown_column_and_a_saved_recipe_are_named_as_causes(folder, site):
    with pytest.raises(BadInput, match="Did you mean 'price'"):
        rowcall("explain", folder, "--column", "prize")
    run(shop.tea_job(site.url("/")), folder.parent / "again")
    with pytest.raises(BadInput, match="saved ones"):
        rowcall("explain", folder.parent / "again")
