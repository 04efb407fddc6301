"""Features of a record set, from a look at a few of its records and before any field is sought."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from statistics import fmean, pstdev

from skills.recipe import Place, Records
from workers.extract.document import Document
from workers.extract.nodes import squash
from workers.extract.places import read_place
from workers.extract.records import HEADINGS, Record
from workers.extract.selectors import step
from workers.extract.words import share_in, stems
from workers.induction.candidates.markup import containers, extent, main_heading, markup_names, signed_log
from workers.induction.candidates.survey import spread
from workers.induction.columns import Question
from workers.induction.features.meaning import Meanings
from workers.induction.features.shapes import MONEY, likeness

LOOKED_AT = 4
_HEADING = ", ".join(HEADINGS)
_ABOVE = Place(kind="heading", css=f"{_HEADING}, caption")
_DATE = re.compile(r"\b(?:19|20)\d\d\b|\d[./-]\d\d?[./-]\d")
_THINGS = {"link": "a[href]", "picture": "img", "heading": _HEADING, "control": "button, input, form"}


def record_features(
    rule: Records, records: Sequence[Record], question: Question, meanings: Meanings
) -> dict[str, float]:
    sample, document = spread(records, LOOKED_AT), records[0].document
    per_page = len(records) / len({record.document.url for record in records})
    features = {
        f"kind_{rule.kind}": 1.0,
        "rearranged": float(rule.transposed or bool(rule.arrangement)),
        "picky_selector": float(":has" in rule.css),
        "selector_steps": rule.css.count(">"),
        "has_class": float("." in rule.css.rpartition(">")[2]),
        "records": math.log(per_page),
        **job_features(question),
        **_page_features(document, question, meanings),
    }
    if rule.kind == "page":
        return features
    texts = [_text(record) for record in sample]
    features |= _text_features(texts, per_page, document, question)
    features |= _name_features(rule, sample, question, meanings)
    return features | _markup_features(sample, records, question, meanings) if sample[0].nodes else features


def job_features(question: Question) -> dict[str, float]:
    kinds = {spec.column.type for spec in question.columns}
    return {
        "sources": math.log(max(question.sources, 1)),
        "columns": len(question.columns),
        "key_columns": len(question.keys),
        "wants_number": float(bool(kinds & {"integer", "number"})),
        "wants_date": float("date" in kinds),
    }


def _text(record: Record) -> str:
    if not record.nodes:
        return str(record.data)[:3000]
    # Wrappers of half a page are not worth reading with care.
    rough = "".join(node.text(strip=True) for node in record.nodes[:60])
    return record.document.text(record.nodes[:60]) if len(rough) < 1500 else rough


def _page_features(document: Document, question: Question, meanings: Meanings) -> dict[str, float]:
    key = ("page features", question)
    if key not in document.memo:
        heading = next((squash(node.text()) for node in document.select("h1")[:1]), "")
        said = f"{document.title} {heading}"[:300]
        kinds = " ".join(document.data) if isinstance(document.data, dict) else ""
        kinds += " ".join(
            node.attributes.get("content") or "" for node in document.select('[property="og:type"]')
        )
        document.memo[key] = {
            "page_length": math.log1p(len(document.visible_text)),
            "page_meaning": float(meanings.sentence(question.query) @ meanings.sentence(said)),
            "query_in_title": share_in(question.stems, stems(said)),
            # The types of schema.org and Open Graph, which are the same in every language.
            "declares_one_thing": float(bool(re.search(r"(?i)article|recipe|product|posting|event", kinds))),
        }
    features: dict[str, float] = document.memo[key]
    return features


def _text_features(
    texts: list[str], count: float, document: Document, question: Question
) -> dict[str, float]:
    lengths = [len(text) for text in texts]
    said = [stems(text[:400]) for text in texts]
    typical = sorted(lengths)[len(lengths) // 2]
    asked = stems(" ".join(spec.name for spec in question.columns))
    return {
        "text_length": math.log1p(typical),
        "length_varies": pstdev(lengths) / (fmean(lengths) + 1),
        "share_of_page": min(typical * count / (len(document.visible_text) + 1), 3.0),
        "text_lines": fmean(min(text.count("\n"), 20) for text in texts),
        "empty_records": fmean(not text for text in texts),
        "distinct_records": len(set(texts)) / len(texts),
        "with_digits": fmean(any(map(str.isdigit, text[:600])) for text in texts),
        "with_money": fmean(bool(MONEY.search(text[:1000])) for text in texts),
        "with_date": fmean(bool(_DATE.search(text[:1000])) for text in texts),
        "query_in_records": fmean(share_in(question.stems, each) for each in said),
        "columns_in_records": fmean(share_in(asked, each) for each in said),
        "like_key_literal": fmean(
            likeness(question.key_literals, text.split("\n")[0][:40]) for text in texts
        ),
    }


def _name_features(
    rule: Records, sample: list[Record], question: Question, meanings: Meanings
) -> dict[str, float]:
    record = sample[len(sample) // 2]
    elements = [
        each for node in record.nodes[:8] if node.is_element_node for each in islice(node.traverse(), 40)
    ]
    inside = stems(" ".join(name for node in elements for name in markup_names(node)))
    labels = rule.headers[:20] or (tuple(record.data)[:20] if isinstance(record.data, dict) else ())
    own = stems(rule.css + rule.path + " ".join(markup_names(elements[0] if elements else None)))
    best = [meanings.best_of(spec, labels) for spec in question.columns]
    return {
        "headers": len(labels),
        "headers_meaning": fmean(each[0] for each in best) if best else 0.0,
        "headers_words": fmean(each[2] for each in best) if best else 0.0,
        "columns_in_markup": share_in(stems(" ".join(spec.name for spec in question.columns)), inside),
        "key_in_selector": share_in(stems(" ".join(spec.name for spec in question.keys)), own),
        "query_in_selector": len(question.stems & own),
    }


def _markup_features(
    sample: list[Record], records: Sequence[Record], question: Question, meanings: Meanings
) -> dict[str, float]:
    document, middle = sample[0].document, sample[len(sample) // 2]
    first, size = middle.nodes[0], len(document.order)
    parts = [_parts(record) for record in sample]
    counts = Counter(part for each in parts for part in each)
    shared = sum(count > len(sample) / 2 for count in counts.values())
    extents = [extent(record) for record in sample if record.document is document]
    parents = {node.mem_id for record in records[:200] if (node := record.nodes[0].parent)}
    inside = [containers(record.document, record.nodes[0]) for record in sample]
    above = found.text[:120] if (found := read_place(middle, _ABOVE)) else ""
    linked = (sum(len(a.text(strip=True)) for a in r.select("a[href]")) / (_length(r) + 1) for r in sample)
    return {
        **{f"record_{name}": fmean(each[name] for each in inside) for name in inside[0]},
        **{f"with_{name}": fmean(bool(r.select(css)) for r in sample) for name, css in _THINGS.items()},
        **{
            f"record_is_{tag}": float(first.tag == tag)
            for tag in ("li", "div", "article", "a", "p", "tr", "dt")
        },
        "record_is_heading": float(first.tag in HEADINGS),
        "links": math.log1p(fmean(len({a.attributes["href"] for a in r.select("a[href]")}) for r in sample)),
        "linked_text": min(fmean(linked), 1.0),
        "elements": math.log1p(fmean(max(end - start, 0) for start, end in extents)),
        "shared_parts": min(shared, 15),
        "parts_beyond_columns": min(shared, 15) - len(question.columns),
        "parts_alike": min(shared * len(sample) / max(sum(counts.values()), 1), 1.0),
        "parents": len(parents) / min(len(records), 200),
        "starts_at": extents[0][0] / size,
        "spans": (extents[-1][1] - extents[0][0]) / size,
        "after_heading": signed_log(extents[0][0] - main_heading(document)),
        "heading_words": share_in(stems(above), question.stems),
        "heading_meaning": float(meanings.by_words(above) @ meanings.sentence(question.query)),
    }


def _length(record: Record) -> int:
    return sum(len(node.text(strip=True)) for node in record.nodes[:60])


def _parts(record: Record) -> set[str]:
    """The kinds of element that hold the record's text. A row's cells are each a kind of their own."""
    elements = (
        each for node in record.nodes[:20] if node.is_element_node for each in islice(node.traverse(), 80)
    )
    parts = {step(each) for each in elements if each.text(deep=False, strip=True)}
    cells = record.nodes if record.row else record.nodes[0].iter() if record.nodes[0].tag == "tr" else ()
    return parts | {f"cell {at}" for at, cell in enumerate(islice(cells, 12)) if at and cell.text(strip=True)}


def with_rivals(sets: list[dict[str, float]]) -> None:
    """Adds how each set compares with the others of its page."""
    sizes = Counter(features["records"] for features in sets)
    for name in ("share_of_page", "records", "shared_parts", "headers_meaning", "with_money", "with_date"):
        most = max(features.get(name, 0.0) for features in sets)
        for features in sets:
            features[f"{name}_below_most"] = most - features.get(name, 0.0)
    for features in sets:
        peers = [each for each in sets if each["records"] == features["records"]]
        features["sets_of_this_size"] = sizes[features["records"]]
        features["text_below_peers"] = max(p.get("text_length", 0.0) for p in peers) - features.get(
            "text_length", 0
        )
