"""Fits the embedded matcher's weights, and measures them and its doubts on sites that the fit did not see.

    python -m benchmarks.fit_matcher FOLDER... [--cache DIR] [--write]

benchmarks/matcher_cases.py says what a FOLDER holds. Folders whose site/ is one directory count as one site.
"""

import argparse
import pickle
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.matcher_cases import accuracy, plain, record_sets
from skills.profile import Matching
from workers.induction import weights as shipped
from workers.induction.assignment import Option, assign, chance_of, rivals_of
from workers.induction.evidence import Judge
from workers.induction.matcher import Matcher
from workers.induction.wants import Want, wants_of
from workers.llm.encoder import Encoder

NAMES = list(shipped.WEIGHTS)
# Too rare in any set of tasks to be fitted. Tasks also avoid the pages' own words, and columns with no field.
FIXED = (
    "lesson",
    "mistyped",
    "own_address",
    "is_a_label",
    "counter",
    "site_name",
    "name_words",
    "same_name",
    "unrelated_label",
)
OFFSETS = ("text", "typed", "has_examples", "whole_page")
RIGHT = 0.7
FOLDS = 5


@dataclass
class Case:
    """One column in one record set."""

    want: Want
    fields: list
    signs: np.ndarray
    accuracy: np.ndarray
    right: np.ndarray
    share: float  # of its column's weight in the fit


def cases_of(job, gold, sets, judge):
    """For each record set: whether it is a right one, and its cases."""
    matcher, wants = Matcher(job, judge), wants_of(job)
    listed = [[matcher.candidates(w, s.fields, limit=24 if any(s.rows) else 8) for w in wants] for s in sets]
    marks = [
        [
            np.array([accuracy(field, w.column, s.rows) for field, _ in found])
            for w, found in zip(wants, each, strict=True)
        ]
        for s, each in zip(sets, listed, strict=True)
    ]
    quality = np.array([np.mean([column.max(initial=0) for column in each]) for each in marks])
    share = np.array([len({id(row) for row in s.rows if row}) / len(s.rows) for s in sets])
    rows = share * [s.records / s.pages for s in sets]
    best = np.array([s.on_row_page for s in sets]) & (quality >= max(0.9 * quality.max(), 0.5))
    if not best.any():
        return []
    # A wrapper's first item has right values, but the wrapper is no record.
    whole = (rows >= 0.3 * rows[best].max()) & (share >= 0.4 * share[best].max())
    right = best & whole
    found = []
    for index, each in enumerate(listed):
        cases = []
        for want, candidates, mark in zip(wants, each, marks[index], strict=True):
            if candidates:
                known = {plain(row[want.column.name]) for row in gold}
                # A right value on another page is not the field's fault, so it teaches little.
                stray = not share[index] and any(plain(field.values[0]) in known for field, _ in candidates)
                weight = 1 / right.sum() if right[index] else (0.1 if stray else 0.7) / (~right).sum()
                signs = np.array([[signs.get(name, 0.0) for name in NAMES] for _, signs in candidates])
                fields = [replace(field, variants={}) for field, _ in candidates]
                is_right = (mark >= max(RIGHT, mark.max() - 0.06)) & whole[index]
                cases.append(Case(want, fields, signs, mark, is_right, weight))
        found.append((right[index], cases))
    for field in (field for each in sets for field in each.fields):
        field.variants.clear()
    return found


def fit(tasks, start, pull):
    """Softmax over each case's fields and "none", drawn towards `start`."""
    cases = [case for task in tasks for _, listed in task for case in listed]
    x, y = np.vstack([case.signs for case in cases]), np.concatenate([case.right for case in cases])
    owner = np.repeat(np.arange(len(cases)), [len(case.right) for case in cases])
    share = np.array([case.share for case in cases])[owner]
    free = np.array([name not in FIXED for name in NAMES])
    signed = np.array([name not in OFFSETS for name in NAMES])
    stiffness = pull * signed * (x.std(0) + 0.15) ** 2 * shipped.SHARPNESS**2
    weights, speed, size = start.copy(), 0.0, 0.0
    for step in range(1, 121):
        odds = np.exp(shipped.SHARPNESS * (x @ weights - shipped.NO_FIELD))
        all_odds, right_odds = 1 + np.bincount(owner, odds), np.bincount(owner, odds * y) + 1e-30
        slope = shipped.SHARPNESS * (share * odds * (1 / all_odds[owner] - y / right_odds[owner])) @ x
        slope += stiffness * (weights - start)
        speed, size = 0.8 * speed + 0.2 * slope, 0.95 * size + 0.05 * slope**2
        weights -= 0.02 * (1 - step / 125) * free * speed / (np.sqrt(size) + 1e-9)
        # A sign that speaks for a field never comes to speak against it, however few the cases.
        weights[(weights * start < 0) & signed] = 0.0
    return weights


def measure(tasks, weights):
    """For each column of each right set: its weight, accuracy, chance, score, and lead over any rival."""
    found = []
    for cases in (listed for task in tasks for is_right, listed in task if is_right):
        options = {
            case.want: sorted(map(Option, case.signs @ weights, case.fields), key=lambda each: -each.score)
            for case in cases
        }
        choices = assign(options, Matching().leave_empty_below)
        for case in cases:
            if choice := choices.get(case.want):
                rivals = rivals_of(choice, options[case.want], choices)
                others = [rival.score for rival in rivals if rival.field.origin is not choice.field.origin]
                mark = case.accuracy[case.fields.index(choice.field)]
                found.append(
                    (
                        case.share,
                        mark,
                        chance_of(choice, rivals),
                        choice.score,
                        choice.score - max(others, default=-1),
                    )
                )
            else:
                found.append((case.share, 0.0, np.nan, np.nan, np.nan))
    return found


def report(name, found):
    share, mark, chance, score, lead = np.array(found).T
    filled = ~np.isnan(chance)
    wrong = filled & (mark < RIGHT)
    print(
        f"{name}: of {share.sum():.0f} columns, {share @ (mark >= RIGHT) / share.sum():.1%} right, "
        f"{share @ wrong / share.sum():.1%} wrong, {share @ ~filled / share.sum():.1%} empty"
    )
    rules = {"score below 0.5, or a lead below 0.08": (score < 0.5) | (lead < 0.08)}
    rules |= {f"chance below {limit}": chance < limit for limit in (0.3, 0.4, 0.5, 0.6, 0.7, 0.8)}
    for rule, marked in rules.items():
        caught = share @ (marked & wrong)
        print(
            f"  {rule}: marks {share @ marked / (share @ filled):.0%}, "
            f"precision {caught / (share @ marked):.2f}, recall {caught / (share @ wrong):.2f}"
        )


def cached(path, work):
    if path and path.exists():
        return pickle.loads(path.read_bytes())
    found = work()
    if path:
        path.write_bytes(pickle.dumps(found))
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--cache", type=Path, help="keep the cases here; empty it when the signs change")
    parser.add_argument("--pull", type=float, default=50.0, help="how near the fit stays to today's weights")
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    options = parser.parse_args()
    judge, by_site = Judge(Encoder()), {}
    for folder in options.folders:
        kept = options.cache and options.cache / f"{folder.name}.pickle"
        task = cached(kept, lambda folder=folder: cases_of(*record_sets(folder, judge), judge))
        by_site.setdefault((folder / "site").resolve(), []).append(task)
    sites = list(by_site.values())
    start = np.array(list(shipped.WEIGHTS.values()))
    before, after = [], []
    for fold in range(FOLDS):
        held_out = [task for site in sites[fold::FOLDS] for task in site]
        rest = [task for index, site in enumerate(sites) if index % FOLDS != fold for task in site]
        before += measure(held_out, start)
        after += measure(held_out, fit(rest, start, options.pull))
    print(f"{len(options.folders)} tasks on {len(sites)} sites")
    report("today's weights", before)
    report("fitted on other sites", after)
    if options.write:
        weights = fit([task for site in sites for task in site], start, options.pull)
        path = Path(shipped.__file__)
        lines = "".join(f'    "{name}": {value:.2f},\n' for name, value in zip(NAMES, weights, strict=True))
        path.write_text(f"{path.read_text().partition('WEIGHTS = ')[0]}WEIGHTS = {{\n{lines}}}\n")


if __name__ == "__main__":
    main()
