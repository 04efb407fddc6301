"""Search time in a large library of generated site skills, with the real encoder. Results are checked.

python -m benchmarks.retrieval [SKILLS]
"""

import json
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from skills.library import Library
from skills.recipe import Layout, Place, Reading, Recipe, Records
from skills.skill import RECIPE, TEXT, recipe_file, text_file
from workers.llm.encoder import Encoder

TOPICS = [
    "books",
    "ferries",
    "clinics",
    "schools",
    "wines",
    "concerts",
    "patents",
    "hotels",
    "bridges",
    "films",
]
COLUMNS = ["name", "price", "date", "address", "rating", "owner", "size", "phone", "status", "category"]
LIMIT_MS = 100
SEARCHES = 40


def fill(folder, count, chance):
    """Writes the files as a git checkout would, and returns a query for each skill."""
    queries = {}
    for number in range(count):
        town = "".join(chance.choice("bdgklmnprstv") + chance.choice("aeiou") for _ in range(4))
        topic, columns = chance.choice(TOPICS), chance.sample(COLUMNS, 4)
        name, source = f"{town}-{number}", f"https://{town}.example/{topic}"
        readings = tuple(Reading(column=c, place=Place(kind="cell", name=c)) for c in columns)
        recipe = Recipe(start=(source,), layouts=(Layout(records=Records(kind="table"), readings=readings),))
        description = f"Reads {', '.join(columns)} from {source}."
        (folder / name).mkdir()
        (folder / name / TEXT).write_bytes(text_file(name, "site", description, f"All the {topic} in {town}"))
        (folder / name / RECIPE).write_bytes(recipe_file(recipe))
        queries[name] = f"List all the {topic} in {town} with their {columns[0]} and {columns[1]}"
    (folder / ".local").mkdir()
    uses = {name: [chance.randint(3, 20), chance.randint(0, 2)] for name in queries}
    (folder / ".local/records.json").write_text(json.dumps({"version": 1, "uses": uses}))
    return queries


def main(count=5000):
    chance, embed = random.Random(0), Encoder().embed
    with tempfile.TemporaryDirectory() as scratch:
        queries = fill(Path(scratch), count, chance)
        started = time.perf_counter()
        Library(Path(scratch), embed).search("anything")
        print(f"{count:,} skills: first search, building the index, {time.perf_counter() - started:.1f} s")
        clock, cpu, found = [], [], 0
        for name in chance.sample(sorted(queries), min(SEARCHES, count)):
            started, spent = time.perf_counter(), time.thread_time()
            # A new Library each time: nothing but the encoder is in memory.
            hits = Library(Path(scratch), embed).search(queries[name])
            clock.append((time.perf_counter() - started) * 1000)
            cpu.append((time.thread_time() - spent) * 1000)
            found += name in [hit.name for hit in hits]
    for label, times in (("clock", clock), ("CPU", cpu)):
        print(f"later searches, {label}: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")
    print(f"the wanted skill was among the first five in {found} of {len(clock)}")
    if statistics.median(clock) > LIMIT_MS or found < 0.9 * len(clock):
        sys.exit(f"Missed the target: under {LIMIT_MS} ms, and nine in ten found.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
