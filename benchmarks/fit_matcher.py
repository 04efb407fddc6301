"""Fits the embedded matcher's weights, and measures them on sites that the fit did not see.

    python -m benchmarks.fit_matcher FOLDER... [--cache DIR] [--write]

Each FOLDER holds gold.csv, and in out/ a run that found the right pages (--examples helps).
On those pages and a few others, each field of each record set is a case, which gold decides.
"""

import argparse
import csv
import json
import pickle
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

from skills.recipe import Recipe
from workboard.board import Board
from workboard.values import is_blank, read_column
from workers.matching import weights as shipped
from workers.matching.draft import Sample, records_of
from workers.matching.evidence import Judge
from workers.matching.examples import agrees, folded
from workers.matching.matcher import Matcher
from workers.matching.record_sets import PAGE, record_rules
from workers.matching.survey import SAMPLE, survey
from workers.matching.wants import wants_of
from workers.models.encoder import Encoder
from workers.pages import document_of
from workers.reading.replay import read_record
from workers.web.store import PageStore

SHARPNESS = 7.0  # turns a difference of scores into log odds
NO_FIELD = 0.3  # the score of leaving a column empty
# Too rare in any set of tasks to be fitted, or (name_words) kept out of test tasks on purpose.
FIXED = ("lesson", "mistyped", "name_words", "same_name", "elsewhere_on_page", "in_entry")
RIGHT = 0.75
NAMES = list(shipped.WEIGHTS)


def surveys(folder):
    """The fields of the right record set, each sampled record's gold row, and the fields of wrong sets."""
    board, store = Board.read(folder / "out"), PageStore.open(folder / "out")
    job = board.job
    steps = [json.loads(line) for line in (folder / "out/trace.jsonl").read_text().splitlines()]
    recipe = [step["details"]["recipe"] for step in steps if step["action"] == "use recipe"][-1]
    layout = Recipe.model_validate(recipe).layouts[0]
    gold = {key_of(row, job): row for row in csv.DictReader((folder / "gold.csv").open(encoding="utf-8-sig"))}

    def gold_row(record):
        return gold.get(
            key_of({name: c.text for name, c in read_record(record, layout.readings).items()}, job)
        )

    def sample_at(url):
        return Sample(document_of(store.get(url)))

    read = [page.url for page in board.pages() if page.rows]
    samples = [sample_at(url) for url in read[:: max(len(read) // 14, 1)]]
    samples = [each for each in samples if any(map(gold_row, records_of(layout.records, [each])))][:8]
    matcher = Matcher(job, Judge(Encoder()))
    records = records_of(layout.records, samples)
    sample = matcher.sample_of(records, SAMPLE)
    right = (survey(sample, records), [gold_row(record) for record in sample]) if sample else ([], [])
    tried = [step["details"]["url"] for step in steps if step["action"] == "try page"]
    wrong = []
    for pages, limit in [(samples[:3], 5), *(([sample_at(url)], 2) for url in tried[:6] if url not in read)]:
        for rule in [*record_rules(pages[0].document, limit)[-limit:], PAGE] if pages else ():
            others = records_of(rule, pages)
            if others and not 0.5 < len(others) / max(len(records_of(layout.records, pages)), 0.1) < 2:
                wrong.append(survey(matcher.sample_of(others, SAMPLE), others))
    return job, list(gold.values()), right, wrong


def key_of(row, job):
    return tuple(folded(row.get(name, "")).rstrip(".") for name in job.key)


def same(text, wanted, column):
    if not text or not wanted:
        return text == wanted or (not wanted and is_blank(text, column))
    if column.type == "url":
        return text.endswith(wanted.rpartition("}")[2])
    return agrees(text, read_column([wanted], column)[0].value, column)


def cases(job, gold, right, wrong, judge):
    """For each column, and each record set: the signs of its candidate fields, and which are right."""
    matcher = Matcher(job, judge)
    fields, rows = right
    for want in wants_of(job):
        column = want.column
        wanted = [(index, row[column.name]) for index, row in enumerate(rows) if row]
        if column.type == "boolean" or not any(value for _, value in wanted):
            continue
        listed = matcher.candidates(want, fields, limit=40)
        marks = np.array(
            [
                np.mean([same(f.values[i], v, column) for i, v in wanted if v or f.values[i]])
                for f, _ in listed
            ]
        )
        groups = [(listed, marks >= max(RIGHT, marks.max(initial=0) - 0.01), True)]
        known = {folded(row[column.name]) for row in gold}
        for others in wrong:
            # A right value in a wrong set of records is not the field's fault, so it teaches nothing.
            listed = [
                (f, s)
                for f, s in matcher.candidates(want, others, limit=6)
                if folded(f.values[0]) not in known
            ]
            groups.append((listed, np.zeros(len(listed), bool), False))
        yield (
            want,
            [
                (
                    np.array([[signs.get(name, 0.0) for name in NAMES] for _, signs in listed]),
                    y,
                    is_set,
                    [f for f, _ in listed],
                )
                for listed, y, is_set in groups
                if listed
            ],
        )


def fit(columns, start, pull):
    """Softmax over each record set's fields and "none", and over all sets at once; drawn towards `start`."""
    problems = []
    for groups in columns:
        wrong_sets = sum(not group[2] for group in groups) or 1
        right_sets = sum(group[2] for group in groups) or 1
        problems += [(x, y, 1 / right_sets if is_set else 0.3 / wrong_sets) for x, y, is_set, *_ in groups]
        if any(group[1].any() for group in groups):
            problems.append((np.vstack([g[0] for g in groups]), np.concatenate([g[1] for g in groups]), 0.7))
    x = np.vstack([problem[0] for problem in problems])
    y = np.concatenate([problem[1] for problem in problems])
    owner = np.repeat(np.arange(len(problems)), [len(problem[1]) for problem in problems])
    share = np.array([problem[2] for problem in problems])
    free = np.array([name not in FIXED for name in NAMES])
    signed = np.array([name not in ("text", "typed") for name in NAMES])
    weights, speed = start.copy(), 0.0
    for _ in range(250):
        odds = np.exp(SHARPNESS * (x @ weights - NO_FIELD))
        all_odds = 1 + np.bincount(owner, odds)
        right_odds = np.bincount(owner, odds * y) + 1e-30
        slope = SHARPNESS * (share[owner] * (odds / all_odds[owner] - odds * y / right_odds[owner])) @ x
        speed = 0.85 * speed + (slope + pull * (weights - start)) / len(columns)
        weights -= 0.03 * speed * free
        # A sign that speaks for a field never comes to speak against it, however few the cases.
        weights[(weights * start < 0) & signed] = 0.001 * np.sign(start[(weights * start < 0) & signed])
    return weights


def measure(columns, weights):
    """For each column: the best score, whether the choice is right, and whether any field was."""
    found = []
    for groups in columns:
        for x, y, *_ in sorted((g for g in groups if g[2]), key=lambda g: not g[1].any())[:1]:
            scores = x @ weights
            best = scores.argmax()
            found.append(
                (scores[best], bool(y[best]) if scores[best] >= NO_FIELD / 2 else not y.any(), y.any())
            )
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--cache", type=Path, help="keep the surveys here, since they are the slow part")
    parser.add_argument(
        "--pull", type=float, default=40.0, help="how strongly the fit stays near today's weights"
    )
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    options = parser.parse_args()
    encoder = Encoder()
    by_site = {}
    for folder in options.folders:
        kept = options.cache and options.cache / f"{folder.name}.pickle"
        found = pickle.loads(kept.read_bytes()) if kept and kept.exists() else surveys(folder)
        if kept and not kept.exists():
            kept.write_bytes(pickle.dumps(found))
        columns = [groups for _, groups in cases(*found, Judge(encoder)) if groups]
        by_site.setdefault(urlsplit(found[0].sources[0]).netloc, []).extend(columns)
    report(by_site, options.pull, options.write)


def report(by_site, pull, write):
    start = np.array(list(shipped.WEIGHTS.values()))
    sites = sorted(by_site)
    before, after = [], []
    for fold in range(5):
        held_out = [column for site in sites[fold::5] for column in by_site[site]]
        rest = [column for site in sites if site not in sites[fold::5] for column in by_site[site]]
        before += measure(held_out, start)
        after += measure(held_out, fit(rest, start, pull))
    for name, found in (("today's weights", before), ("fitted on other sites", after)):
        print(f"{name}: {sum(right for _, right, _ in found)} of {len(found)} columns right", end="; ")
        print(f"{sum(possible for *_, possible in found)} had a right field")
        for limit in (0.4, 0.5, 0.6, 0.7):
            flagged = [right for score, right, _ in found if score < limit]
            wrong = sum(not right for _, right, _ in found)
            print(
                f"  doubt below {limit}: flags {len(flagged)}, with {flagged.count(False)} of {wrong} wrong"
            )
    if write:
        weights = fit([column for columns in by_site.values() for column in columns], start, pull)
        path = Path(shipped.__file__)
        lines = "".join(f'    "{name}": {value:.2f},\n' for name, value in zip(NAMES, weights, strict=True))
        path.write_text(f"{path.read_text().partition('WEIGHTS = ')[0]}WEIGHTS = {{\n{lines}}}\n")


if __name__ == "__main__":
    main()
