"""A profile file changes a run, or is refused with the cause."""

import pytest

from orchestrator.settings import load_profile
from tests import teashop as shop
from tests.running import run
from workboard.errors import BadInput


def profile_of(tmp_path, text):
    path = tmp_path / "profile.yaml"
    path.write_text(text, encoding="utf-8-sig")
    return load_profile(path)


def test_a_stricter_profile_doubts_more(site, tmp_path):
    job = shop.tea_job(shop.serve_list(site, shop.teas(8)))
    strict = profile_of(tmp_path, "matching: {doubt_below: 2.5}\r\n")
    assert run(job, tmp_path / "strict", profile=strict, skills=tmp_path / "a").merged.doubtful == 24
    assert run(job, tmp_path / "usual", skills=tmp_path / "b").merged.doubtful == 0


def test_weights_in_an_older_profile_are_said_to_have_no_effect(site, tmp_path):
    job = shop.tea_job(shop.serve_list(site, shop.teas(8)))
    outcome = run(job, tmp_path / "run", profile=profile_of(tmp_path, "matching: {weights: {fragile: -9}}"))
    assert outcome.merged.table.height == 8
    assert any("matching.weights have no effect" in note for note in outcome.remarks)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("exploration: {trails: 3}", "exploration.trails"),
        ("version: 2", "version"),
        ("steps: [", "not valid YAML"),
    ],
)
def test_a_wrong_profile_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(BadInput, match=cause):
        profile_of(tmp_path, text)
