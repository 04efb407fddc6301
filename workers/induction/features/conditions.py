"""Features of a condition: whether the query asks for only these records, and in which sense."""

import math
import re
from collections.abc import Sequence

import numpy as np

from workers.extract.words import share_in, stems, words
from workers.induction.candidates.conditions import Condition
from workers.induction.columns import Question
from workers.induction.features.concepts import RELATIONS
from workers.induction.features.meaning import Meanings

_CLAUSE_END = re.compile(r"[.;!?。](?:\s|$)|[(),，]")
_TOO_COMMON = ("no", "non", "just", "marked", "pas", "sin", "sem", "solo")
_ORDERINGS = ("<", "<=", ">", ">=", "between")


def restricting_words(query: str) -> str:
    """The first stretch of the query that compares a number, or leaves something out; "" if there is none."""

    def phrases(side: int, *relations: str) -> str:
        listed = (each.strip() for name in relations for each in RELATIONS[name][side].split(","))
        return "|".join(re.escape(each) for each in listed if each not in _TOO_COMMON)

    number, order = r"\D{0,2}\d[\d.,]*", _ORDERINGS
    forms = rf"(?:{phrases(0, *order)}) {number}|\d[\d.,]*\D{{0,12}}? (?:{phrases(1, *order[:-1])})\b"
    found = re.search(rf"(?i)(?<![\w-])(?:{forms}|(?:{phrases(0, 'not', 'only')}) [^.,;:?)]+)", query)
    return found[0].rstrip(".,")[:60] if found else ""


def features_of(
    found: Sequence[Condition], title: str, question: Question, meanings: Meanings
) -> list[dict[str, float]]:
    features = [_of_condition(each, title, question, meanings) for each in found]
    _add_rivals(found, features)
    return features


def _of_condition(
    condition: Condition, title: str, question: Question, meanings: Meanings
) -> dict[str, float]:
    """`title` is the page's. What it says is mostly true of all the page's records."""
    facet, query = condition.facet, question.query
    start, end = condition.mentions[0][0], condition.mentions[-1][1]
    before, after = words(_CLAUSE_END.split(query[:start])[-1]), words(_CLAUSE_END.split(query[end:])[0])
    between = words(query[condition.mentions[0][1] : condition.mentions[-1][0]])
    near = np.maximum(meanings.relations(before[-3:], "before"), meanings.relations(after[:3], "after"))
    cues = dict(zip(RELATIONS, near.tolist(), strict=True))
    far = dict(zip(RELATIONS, meanings.relations(before[-8:], "before").tolist(), strict=True))
    if condition.kind == "between":
        cues["between"] = max(cues["between"], float(meanings.relations(between, "after")[-1]))
    mentioned = stems(" ".join(query[a:b] for a, b in condition.mentions))
    said = stems(" ".join(value[:100] for value in condition.said))
    around = " ".join([*before[-4:], *after[:3]])
    names = [name for name in facet.names if name][:4]
    negate = condition.tests[0].negate
    own = cues.get(condition.kind, 0.0)
    return {
        **{
            f"by_{kind}": float(condition.kind == kind)
            for kind in ("section", "word", "opening", "=", "between")
        },
        "by_order": float(condition.kind in _ORDERINGS),
        "negated": float(negate),
        "own_relation": own,
        "own_relation_lead": own - max(cues[kind] for kind in _ORDERINGS if kind != condition.kind),
        "negation_agrees": cues["not"] if negate else 1 - cues["not"],
        "far_negation_agrees": far["not"] if negate else 1 - far["not"],
        "restriction": max(cues["only"], far["only"]),
        "opening": max(cues["opening"], float(query[end - 1 : end + 1].strip(" ").endswith(("_", "*")))),
        "inclusion": max(cues["also"], far["also"]),
        "kept": len(condition.kept) / len(facet.values),
        "records": math.log(len(facet.values)),
        "facet_is_heading": float(facet.place.kind in ("heading", "group", "parent")),
        "facet_is_column": float(facet.is_column),
        "facet_is_key": float(facet.is_key),
        "facet_is_date": float(facet.kind == "date"),
        "facet_distinct": len(set(facet.values)) / len(facet.values),
        "facet_filled": sum(map(bool, facet.values)) / len(facet.values),
        "facet_length": math.log1p(sum(map(len, facet.values)) / len(facet.values)),
        "facet_named": max((share_in(stems(name), question.stems) for name in names), default=0.0),
        "facet_named_near": max(
            (float(meanings.by_words(n) @ meanings.by_words(around)) for n in names), default=0
        ),
        "facet_concept": max(
            (float((meanings.concepts(n) * _concepts(query, start, end, meanings)).max()) for n in names),
            default=0,
        ),
        "values_named": len(condition.said),
        "value_in_query": share_in(said, question.stems),
        "words_mentioned": len(mentioned),
        "mention_length": end - start if len(condition.mentions) == 1 else 20,
        "mention_in_title": share_in(mentioned, stems(title)),
        "mention_is_column": share_in(mentioned, stems(" ".join(spec.name for spec in question.columns))),
        "mention_is_capital": float(start > 0 and query[start].isupper()),
        "mention_at": start / len(query),
        "mentions_apart": len(between),
        "query_in_title": share_in(question.stems, stems(title)),
    }


def _add_rivals(found: Sequence[Condition], features: Sequence[dict[str, float]]) -> None:
    """Adds whether the same words of the query fit some other facet better."""
    for condition, own in zip(found, features, strict=True):
        peers = [f for c, f in zip(found, features, strict=True) if c.mentions[0] == condition.mentions[0]]
        own["facets"] = len({id(c.facet) for c in found if c.mentions[0] == condition.mentions[0]})
        for name in ("facet_named", "facet_concept", "facet_is_column", "own_relation", "negation_agrees"):
            own[f"{name}_below_best"] = max(each[name] for each in peers) - own[name]


def _concepts(query: str, start: int, end: int, meanings: Meanings) -> np.ndarray:
    """Of the words around a mention. A currency sign speaks of a price."""
    near = query[max(start - 30, 0) : end + 20]
    said = [*words(near), *(["price"] if re.search("[$€£¥]", near) else [])]
    found: np.ndarray = np.max([meanings.concepts(word) for word in said or [""]], axis=0)
    return found
