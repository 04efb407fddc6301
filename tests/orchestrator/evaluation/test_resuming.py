"""WideSearch's layout with a model and a search service, stopped and taken up again."""

import asyncio
import json
import shutil
from dataclasses import replace

import pytest

from orchestrator.evaluation.evaluate import evaluate
from orchestrator.evaluation.task_folders import load_tasks
from orchestrator.settings import Settings
from tests.chat_server import ChatServer, slot
from tests.orchestrator.evaluation.test_evaluate import PEAKS, page
from tests.orchestrator.evaluation.test_widesearch import JUDGED, add_instance
from tests.workers.agent.scripts import FINISH, UNAIDED, apply, plan, table_recipe
from workboard.errors import BadInput
from workers.fetch.settings import WebSettings
from workers.llm.chat import ChatSettings


async def test_the_same_call_goes_on_and_pays_for_nothing_twice(site, tmp_path):
    add_instance(tmp_path, JUDGED, [*PEAKS[:3], ("Niesen", "2362 m")], title="Height")
    source, out = site.serve("/peaks", page(PEAKS)), tmp_path / "out"
    loop, running, stop_at = asyncio.get_running_loop(), [], []

    def answer(request):
        task, seen = slot(request, "task"), slot(request, "data")
        if len(model.requests) in stop_at:
            loop.call_soon_threadsafe(running[-1].cancel)
        if "criterion" in task:
            pairs = json.loads(seen)["pairs"]
            return {"grades": [{"number": pair["number"], "right": True} for pair in pairs]}
        if not task.startswith("You are a worker"):
            return plan("Peaks") if task.startswith("You plan") else {}
        if source in seen:
            return apply(table_recipe(source, Peak="Peak", Height="Height"))
        return FINISH if "Failed" in seen else {"action": "search", "queries": ["peaks"]}

    async def command(repeats):
        running.append(asyncio.create_task(evaluate(load_tasks(tmp_path), settings, out, repeats)))
        return await running[-1]

    with ChatServer(answer) as model:
        settings = Settings(
            web=WebSettings(allow_hosts=(site.host,)),
            chat=ChatSettings("openai:small", base_url=model.base_url),
            search="searxng",
            search_url=site.url(""),
            profile=UNAIDED,
        )
        site.serve("/search", "Out of credit", 402)
        assert (await command(1)).average("item_f1") == 0

        site.serve("/search", json.dumps({"results": [{"url": source}]}))
        first = await command(1)
        assert first.average("success") == 1 and first.cost["judge_calls"] == 1
        assert first.cost["model_calls"] + 1 == len(model.requests)

        stop_at.append(len(model.requests) + 3)
        stopped = await command(2)
        assert stopped.interrupted and len(stopped.trials) == 1
        asked = len(model.requests)
        whole = await command(2)
        assert not whole.interrupted and [trial.score.success for trial in whole.trials] == [True, True]
        assert not any(slot(request, "task").startswith("You plan") for request in model.requests[asked:])

        asked = len(model.requests)
        site.clear()
        shutil.rmtree(out / "answers")
        assert (await command(2)).summary() == whole.summary()
        assert (len(model.requests), site.requests) == (asked, [])
        assert "Niesen" in (out / "answers/rowcall_ws_1_1_response.jsonl").read_text()

        settings = replace(settings, chat=replace(settings.chat, model="openai:other"))
        with pytest.raises(BadInput, match="differs in its models"):
            await command(2)


async def test_a_folder_that_does_not_say_how_it_was_run_is_refused(tmp_path):
    (tmp_path / "runs").mkdir()
    with pytest.raises(BadInput, match="cannot be resumed"):
        await evaluate([], Settings(), tmp_path)
