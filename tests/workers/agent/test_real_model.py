"""Opt-in: a real model gets through a whole run, whatever its accuracy. See docs/models.md."""

import os

import pytest

from skills.profile import Profile, Roles
from tests import teashop as shop
from tests.running import rows, run
from workers.llm.chat_settings import ChatSettings

MODEL = os.getenv("ROWCALL_TEST_MODEL", "")


@pytest.mark.skipif(not MODEL, reason="ROWCALL_TEST_MODEL is not set")
def test_a_real_model_gets_through_a_run_and_invents_nothing(site, tmp_path):
    teas = shop.teas(4)
    chat = ChatSettings(MODEL, base_url=os.getenv("ROWCALL_TEST_BASE_URL"))
    profile = Profile(steps=3, rounds=1, output_tokens=Roles(planner=300, worker=300))

    outcome = run(shop.tea_job(shop.serve_list(site, teas)), tmp_path, chat=chat, profile=profile)

    print(outcome.summary(), rows(outcome))
    assert outcome.summary()["model_calls"] >= 2
    assert outcome.stop_reason in ("finished", "unfinished", "nothing_found")
    shown = shop.page("Our teas", shop.price_list(teas))
    assert all(word in shown for text in outcome.merged.evidence["text"] for word in text.split())
