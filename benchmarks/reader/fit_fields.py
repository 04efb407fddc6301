"""Fitting the choices within a page, each on the unseen-site scores of the one before: records to tables."""

import copy
import random
from dataclasses import replace
from functools import partial
from itertools import islice

from benchmarks.reader.fitting import Cases
from benchmarks.reader.generated.attributes import SAMPLES, attributes, topics
from benchmarks.reader.labels import Gold, label_field, label_place, label_table
from benchmarks.reader.misses import RIGHT, describe_misses
from skills.profile import Matching
from workboard.job import Column
from workers.induction.assignment import assign
from workers.induction.candidates.field import Names
from workers.induction.choosing import FieldChooser
from workers.induction.columns import Question
from workers.induction.features import tables
from workers.induction.features.tables import Table, table_features
from workers.induction.scorer import by_name

WRONG_SET = 0.06  # the weight of a record set that is not the gold one: it mostly teaches that no field fits
GENERATED = 0.5
# A job with no columns has these at 0.
_OF_COLUMNS = ("columns", "wants_", "headers_meaning", "headers_words", "key_", "like_key")


class Unit:
    """One survey under one wording of its job, with or without examples."""

    def __init__(self, observed, page, survey, question, rows, weight, meanings, mode, examples=()):
        self.observed, self.page, self.question, self.rows, self.mode = observed, page, question, rows, mode
        self.chooser = FieldChooser(survey, question, meanings, examples)
        self.weight = weight
        self.options = {spec: [] for spec in question.columns}


def weight_of(observed):
    return (GENERATED if observed.task.data_set == "generated" else 1) / max(len(observed.seen), 1) ** 0.5


def record_cases(observed, pages, cases):
    """The sets of a page that has no gold rows would only teach how often that is so."""
    for page in pages:
        seen, best = page.seen, max(page.best.values(), default=None)
        if not seen.sets or not (seen.is_source or (best or 0) > 0.4):
            continue
        surveyed = [(survey.features, label) for survey, label in page.best.items()]
        labels = [
            next(
                (known for features, known in surveyed if features == own),
                label * (1 if best is None else 0.9 * best),
            )
            for own, label in zip(seen.sets, seen.labels, strict=True)
        ]
        features, weight = by_name(seen.sets), weight_of(observed)
        cases.add(observed.task.site, features, labels, weight)
        if seen.is_source and len(observed.job.sources) == 1 and (best or 0) > 0.7:
            blind = {name: values * (not name.startswith(_OF_COLUMNS)) for name, values in features.items()}
            blind["parts_beyond_columns"] = features.get("shared_parts", blind["columns"])
            cases.add(observed.task.site, blind, labels, 0.3 * weight)


def units_of(observed, pages, meanings):
    dice, question = random.Random(observed.task.name), Question.of(observed.job)
    is_real, weight = observed.task.data_set != "generated", weight_of(observed)
    most = max((label for page in pages for label in page.best.values()), default=0)
    for page in pages:
        best = max(page.best.values(), default=0)
        ranked = sorted(page.oracles, key=lambda survey: -page.best[survey])
        right = [survey for survey in ranked if page.best[survey] > max(0.6 * best, 0.2)]
        wrong = [each for each in page.oracles if each not in right]
        wrong = [each for each in wrong if each.rule.kind != "page" or not right or dice.random() < 0.2]
        unit = partial(Unit, observed, page, meanings=meanings)
        for survey in wrong[: 2 if page.seen.is_source or right else 1]:
            yield unit(survey, question, page.oracles[survey].rows, WRONG_SET * weight, mode="plain")
        for rank, survey in enumerate(right[:4]):
            found, share = page.oracles[survey], weight / min(len(right), 4)
            yield (plain := unit(survey, question, found.rows, share, mode="plain"))
            if page.best[survey] < 0.8 * most or rank:
                continue
            if is_real and (survey.size > 1 or dice.random() < 0.3):
                if dice.random() < 0.5:
                    yield unit(
                        survey, _spelled_out(observed, found, dice), found.rows, weight / 2, mode="reworded"
                    )
                else:
                    blank = _without_classes(survey) if dice.random() < 0.4 else survey
                    yield unit(blank, _reworded(observed.job, dice), found.rows, weight / 3, mode="reworded")
            if survey.size > 2 and dice.random() < (0.5 if survey.rule.kind == "table" else 0.2):
                asked = _with_absent_columns(observed.job, survey, meanings, dice)
                yield unit(survey, asked, found.rows, weight / 3, mode="absent")
            if len(distinct := list(dict.fromkeys(found.rows.values()))) > 3:
                examples = dice.sample(distinct, dice.choice([1, 2, 3, 3]))
                taught = unit(survey, question, found.rows, weight / 2, mode="examples", examples=examples)
                taught.chooser.features, taught.chooser.places = plain.chooser.features, plain.chooser.places
                yield taught


def _with_absent_columns(job, survey, meanings, dice):
    """The key, and columns of another topic that no name on the page resembles."""
    others = [each.column for each in attributes(dice, dice.choice(topics()), 3)[1:]]
    asked = Question.of(job.model_copy(update={"columns": [Column(**each) for each in others], "key": []}))
    names = {name for field in survey.fields for name in (*field.names.shown, *field.names.own)}
    names |= {column.name for column in job.columns}
    absent = (spec for spec in asked.columns if max(meanings.best_of(spec, list(names))[:3]) < 0.45)
    columns = [c for c in job.columns if c.name in job.key] + [spec.column for spec in islice(absent, 2)]
    return Question.of(job.model_copy(update={"columns": columns}))


def _spelled_out(observed, found, dice):
    """With a sample value in most descriptions, and the page's own word in some."""
    columns = []
    for spec in Question.of(observed.job).columns:
        field = next((each for own, each in found.fields.items() if own.column == spec.column), None)
        rows = list(found.rows.values()) if dice.random() < 0.4 else observed.gold
        value = dice.choice(rows).cells[spec.column.name]
        words = [
            spec.column.description or (field and dice.random() < 0.5 and next(iter(field.names.shown), ""))
        ]
        if isinstance(value, str) and len(value) < 40 and "," not in value and dice.random() < 0.7:
            words = [words[0] or spec.name, dice.choice(SAMPLES).format(value)]
        columns.append(spec.column.model_copy(update={"description": ", ".join(filter(None, words))}))
    return Question.of(observed.job.model_copy(update={"columns": columns}))


def _reworded(job, dice):
    """With no descriptions, the columns in another order, and perhaps one fewer."""
    columns = [column.model_copy(update={"description": ""}) for column in job.columns]
    spare = [column for column in columns if column.name not in job.key]
    if len(spare) > 1:
        columns.remove(dice.choice(spare))
    if dice.random() < 0.4:
        columns = columns[:1] + columns[:0:-1]
    return Question.of(job.model_copy(update={"columns": columns}))


def _without_classes(survey):
    """As a site has it whose classes a tool has renamed."""

    def blank(field):
        keeps = field.place.kind == "json" or field.traits.get("has_property")
        return replace(field, names=field.names if keeps else Names(field.names.shown), variants={})

    return replace(survey, fields=list(map(blank, survey.fields)))


def place_cases(units):
    cases, owners = Cases(), []
    for unit in (unit for unit in units if unit.mode != "examples"):
        for spec in unit.question.columns:
            if fields := unit.chooser.possible(spec):
                labels = [label_place(field, spec, unit.rows) for field in fields]
                cases.add(
                    unit.observed.task.site,
                    unit.chooser.features.of_places(spec, fields),
                    labels,
                    unit.weight,
                )
                owners.append((unit, spec))

    def take(scores):
        for (unit, spec), own in zip(owners, cases.split(scores), strict=True):
            unit.chooser.take_place_scores(spec, own)

    return cases, take


def field_cases(units):
    cases, owners = Cases(), []
    for unit in units:
        for spec in unit.question.columns:
            if fields := unit.chooser.candidates(spec):
                labels = [label_field(field, spec, unit.rows) for field in fields]
                cases.add(unit.observed.task.site, unit.chooser.describe(spec, fields), labels, unit.weight)
                owners.append((unit, spec, fields))

    def take(scores):
        for (unit, spec, fields), own in zip(owners, cases.split(scores), strict=True):
            unit.options[spec] = unit.chooser.options(spec, fields, own)

    return cases, take


def _is_main(page):
    """A page as the reader first meets it, on which a table could be mostly right."""
    return bool(page.seen.sets) and (
        max(page.best.values(), default=0) > 0.7 or (page.seen.is_source and page.rows > 2)
    )


def table_cases(units):
    """A table is scored beside its page's others, and alone."""
    cases, by_page, owners = Cases(), {}, []
    for unit in units:
        table = Table(
            unit.chooser.survey,
            unit.options,
            assign(unit.options, Matching().leave_empty_below),
            unit.chooser.known,
        )
        if table.has_own_field and unit.mode != "absent":
            by_page.setdefault((id(unit.page.seen), unit.mode), []).append((unit, table))
    for pairs in by_page.values():
        first = pairs[0][0]
        pairs = [
            pair for pair in pairs if not pair[1].is_redundant([table for _, table in pairs], first.question)
        ]
        observed, found = first.observed, [table for _, table in pairs]
        gold, is_part = Gold(observed.gold, first.question), first.page.is_part
        fields = [{spec: option.field for spec, option in table.choices.items()} for table in found]
        labels = [
            label_table(t.survey, f, gold, first.page.rows, is_part)
            for t, f in zip(found, fields, strict=True)
        ]
        features = [table_features(table, first.question) for table in found]
        alone = copy.deepcopy(features)
        tables.with_rivals(found, features)
        weight = weight_of(observed) * (1 if first.mode == "plain" else 0.4)
        cases.add(observed.task.site, by_name(features), labels, weight)
        owners.append(pairs if first.mode == "plain" and _is_main(first.page) else None)
        for table, own, label in zip(found, alone, labels, strict=True) if len(found) > 1 else ():
            tables.with_rivals([table], [own])
            cases.add(observed.task.site, by_name([own]), [label], 0.25 * weight)
            owners.append(None)

    def take(scores):
        """For each page with gold rows: its task, how right the chosen table is, and what is wrong."""
        found = []
        for pairs, labels, own in zip(owners, cases.labels, cases.split(scores), strict=True):
            if pairs:
                (unit, table), label = pairs[own.argmax()], labels[own.argmax()]
                lines = list(describe_misses(unit, table, label, labels.max())) if label < RIGHT else []
                found.append((unit.observed.task, label, lines))
        return found

    return cases, take
