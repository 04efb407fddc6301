import signal
import subprocess
import sys

from skills.library import Lesson, Record
from skills.upkeep import history, validate
from tests.skills.making import edit

START = """
import os, signal, sys
from pathlib import Path
from skills.library import Lesson, Library
library = Library(Path(sys.argv[1]))
def put(mark):
    library.put("shared", "tactic", "When.", mark, [Lesson("column", mark, 1)], reason=mark)
"""
DIES_AT_A_STEP = """
steps = iter(range(int(sys.argv[2]), -1, -1))
def die_in_time(event, arguments):
    is_step = event == "os.rename" or (event == "os.remove" and str(arguments[0]).endswith(".json"))
    if is_step and next(steps) == 0:
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(die_in_time)
put("new " + sys.argv[2])
"""
WRITES = """
for number in range(int(sys.argv[3])):
    put(f"{sys.argv[2]} {number}")
    library.record_use("find-the-index", True)
    [skill] = library.search("shared", "tactic")
    assert skill.body == skill.lessons[0].label
    print(f"{sys.argv[2]} {number}", flush=True)
"""


def start(script, library, *arguments):
    command = [sys.executable, "-c", START + script, library.folder, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def finish(process):
    process.communicate()
    return process.returncode


def test_a_kill_at_any_step_leaves_the_old_version_or_the_new(library):
    seen = []
    for step in range(20):
        library.put("shared", "tactic", "When.", "old", [Lesson("column", "old", 1)], reason="old")
        status = finish(start(DIES_AT_A_STEP, library, step))

        skill = library.get("shared")
        assert skill.body == skill.lessons[0].label == history(library, "shared")[-1].version.reason
        assert {path.name for path in (library.folder / "shared").iterdir()} == {"SKILL.md", "lessons.json"}
        seen.append((status, skill.body.split()[0]))
        if status == 0:
            break
    assert set(seen) == {(-signal.SIGKILL, "old"), (-signal.SIGKILL, "new"), (0, "new")}


def test_an_edit_made_after_a_crash_is_not_overwritten(library):
    folder = library.put("shared", "tactic", "When.", "old")
    assert finish(start(DIES_AT_A_STEP, library, 1)) == -signal.SIGKILL
    edit(folder / "SKILL.md", "old", "mine")

    assert library.get("shared").body == "mine"
    assert [c.version.reason for c in history(library, "shared")] == ["", "new 1", "Edited by hand"]


def test_writers_side_by_side_lose_nothing_when_one_is_killed(library):
    victim = start(WRITES, library, "victim", 10_000)
    writers = [start(WRITES, library, name, 12) for name in ("a", "b")]
    try:
        confirmed = [victim.stdout.readline().strip() for _ in range(5)]
    finally:
        victim.kill()
    confirmed += victim.stdout.read().splitlines()
    assert finish(victim) == -signal.SIGKILL
    assert [finish(writer) for writer in writers] == [0, 0]
    confirmed += [f"{name} {number}" for name in "ab" for number in range(12)]

    versions = [change.version for change in history(library, "shared")]
    assert [version.number for version in versions] == list(range(1, len(versions) + 1))
    assert set(confirmed) <= {version.reason for version in versions}
    assert len(versions) - len(confirmed) in (0, 1)
    assert library.get("find-the-index").record in (Record(len(confirmed)), Record(len(confirmed) + 1))
    assert validate(library) == {"shared": None}
