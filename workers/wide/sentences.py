"""Values inside sentences, with no chat model: a date, number or name, chosen by the words before it."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import regex

from workboard.claims import Claim
from workboard.values import find_dates, find_numbers, rejection
from workers.extract.claim_places import IN_TEXT
from workers.extract.words import stems, words
from workers.induction.columns import ColumnSpec
from workers.induction.features.meaning import Meanings
from workers.wide.excerpts import top_of
from workers.wide.names import is_identifier, tokens
from workers.wide.passages import CELL_MARK
from workers.wide.subject import Extent, Subject

GUESSED = "it was picked from a sentence by the words before it, and no model has read that"
BY_LABEL = "it was picked by the label before it, and no model has read that"
SENTENCES = 60  # of a page, from its start
CUE_WORDS = 12
RIVAL_WORDS = 4
LEAST_SCORE = 0.35
DESCRIBED = 0.6  # what a word of the description counts, beside one of the name
_UNRELATED = 0.35  # the encoder finds any two words about this close
_SYNONYM = 0.75
_LABELLED = re.compile(r"[^|:]{2,30}(?: \| |: )")
_WORD = r"\p{Lu}[\p{L}\p{M}'’-]*"
_INITIAL = r"\p{Lu}\p{Ll}?\. ?"
_PARTICLE = r" (?:d[aeiou]|de[lnrs]|von|van|la|le|upon)"  # inside a name
_NAME = regex.compile(rf"(?<![\p{{L}}.])(?:{_INITIAL}|{_WORD}(?:{_PARTICLE})? (?=\p{{Lu}}))*{_WORD}")


class Candidate(NamedTuple):
    text: str
    number: int  # of its passage
    start: int  # in that passage
    before: list[str]  # the words before it, the nearest first, without those of other dates
    rank: int  # of its sentence
    after: str = ""  # the word after it, which may be its unit
    is_labelled: bool = False


def cue_before(subject: Subject, text: str) -> list[str]:
    """The words before a value that is known, in the first sentence that has it."""
    for number in _sentences(subject):
        sentence = subject.passages[number].text
        if (at := sentence.find(text)) >= 0:
            return [word for word in _before(sentence, at)[:3] if len(word) > 3][:1]
    return []


def read_sentences(
    subject: Subject, specs: Sequence[ColumnSpec], meanings: Meanings, cues: Mapping[str, Sequence[str]]
) -> dict[str, Claim]:
    """No stretch of text fills two columns. `cues` are words that stood before a column's known values."""
    scored = [
        (score, spec, each)
        for spec in specs
        for each in _candidates(subject, spec)
        if (score := _score(each, spec, meanings, cues.get(spec.column.name, ()))) >= LEAST_SCORE
    ]
    chosen: dict[ColumnSpec, Candidate] = {}
    for _, spec, each in sorted(scored, key=lambda item: -item[0]):
        if spec not in chosen and not any(_overlap(each, other) for other in chosen.values()):
            chosen[spec] = each
    chosen |= _span_of_dates(subject, specs)
    claims = {}
    for spec, each in chosen.items():
        passage, name = subject.passages[each.number], spec.column.name
        if subject.doubt_at(passage.start + each.start, passage.start + each.start + len(each.text)) == "":
            text, doubt = _as_asked(each.text, spec, meanings), BY_LABEL if each.is_labelled else GUESSED
            claims[name] = Claim(
                name, text, passage.text, subject.document.url, doubt, f"{IN_TEXT}{passage.start}"
            )
    return claims


def _sentences(subject: Subject) -> list[int]:
    """And the lines that have a label, from where the page's content starts."""
    passages, top = subject.passages, top_of(subject.document) if subject.extent >= Extent.TITLED else 0
    scope = (n for n in subject.scope if n >= top and not passages[n].is_link and not passages[n].level)
    return [n for n in scope if passages[n].text.count(" ") > 3 or _LABELLED.match(passages[n].text)][
        :SENTENCES
    ]


def _candidates(subject: Subject, spec: ColumnSpec) -> Iterator[Candidate]:
    own = set(tokens(subject.name))
    if is_identifier(subject.name) and subject.extent == Extent.PAGE and spec.column.type == "text":
        top = top_of(subject.document)
        yield Candidate(
            subject.passages[top].text.partition(" (")[0], top, 0, ["title", "name"], 0, is_labelled=True
        )
    for rank, number in enumerate(_sentences(subject)):
        sentence = subject.passages[number].text
        if subject.passages[number].header is not None and sentence.count(CELL_MARK) > 2:
            continue  # its cells are named by the table's header, and not by each other
        spans = _spans(sentence, spec)
        for start, end in spans:
            text = sentence[start:end]
            if not rejection(text, spec.column) and not own & set(tokens(text)):
                before = [word for word in _before(sentence, start, spans) if word not in own]
                after = "".join(words(sentence[end : end + 12])[:1])
                yield Candidate(text, number, start, before, rank, after, bool(_LABELLED.match(sentence)))


def _spans(sentence: str, spec: ColumnSpec) -> list[tuple[int, int]]:
    kind = spec.column.type
    if kind == "date":
        return list(find_dates(sentence))
    if kind in ("integer", "number"):
        dates = find_dates(sentence) if "year" not in words(f"{spec.name} {spec.meaning}") else []
        return [(a, b) for a, b in find_numbers(sentence) if not any(c < b and a < d for c, d in dates)]
    if kind != "text":
        return []
    dates = find_dates(sentence)
    names = (
        found.span()
        for found in _NAME.finditer(sentence)
        if found.start() and sentence[found.end() : found.end() + 1] != ":"
    )
    return [(a, b) for a, b in names if b - a > 2 and not any(c < b and a < d for c, d in dates)]


def _before(sentence: str, at: int, rivals: Sequence[tuple[int, int]] = ()) -> list[str]:
    """A value of the same kind on the way is nearer to the words before it, and so counts as several."""
    text = sentence[:at]
    for start, _ in reversed([span for span in rivals if span[1] <= at]):
        text = f"{text[:start]}{' x ' * RIVAL_WORDS}{text[start:]}"
    for start, end in reversed(find_dates(text)):
        text = text[:start] + text[end:]
    return [word for word in reversed(words(text)) if word.isalpha()][:CUE_WORDS]


def _score(found: Candidate, spec: ColumnSpec, meanings: Meanings, cues: Sequence[str]) -> float:
    closeness = [
        1.0 if word in cues else _closeness(word, spec, meanings) if len(word) > 3 else 0.0
        for word in found.before
    ]
    cue = max((close * 0.92**distance for distance, close in enumerate(closeness)), default=0.0)
    if cue < LEAST_SCORE:
        return 0.0
    expectation = meanings.expectation(spec)
    odds = expectation.of_form([found.text])
    if spec.column.type == "text":
        odds += expectation.of_text(meanings.by_words(found.text))
    fit = 1 / (1 + math.exp(-max(min(odds / 2, 20), -20)))
    has_unit = spec.column.type != "text" and found.after in words(f"{spec.name} {spec.meaning}")[1:]
    return (
        cue
        * (0.7 + 0.5 * fit)
        * 0.985**found.rank
        * (1.3 if found.is_labelled else 1)
        * (2 if has_unit else 1)
    )


def _closeness(word: str, spec: ColumnSpec, meanings: Meanings) -> float:
    if stems(word) & stems(spec.name):
        return 1.0
    vector = meanings.by_words(word)
    named, described = (
        max(
            (float(vector @ meanings.by_words(each)) for each in words(text)[:8] if len(each) > 3),
            default=0.0,
        )
        for text in (spec.name, spec.meaning)
    )
    named, described = (
        min(max(close - _UNRELATED, 0) / (_SYNONYM - _UNRELATED), 1) for close in (named, described)
    )
    return max(0.9 * named, DESCRIBED * described)


def _span_of_dates(subject: Subject, specs: Sequence[ColumnSpec]) -> dict[ColumnSpec, Candidate]:
    """Two dates around a dash in the opening sentence are a start and an end, as two date columns are."""
    dated = [spec for spec in specs if spec.column.type == "date"]
    if not dated or subject.extent < Extent.TITLED:
        return {}
    for number in _sentences(subject)[:3]:
        sentence = subject.passages[number].text
        spans = find_dates(sentence)[:2]
        if len(spans) == 2 and re.fullmatch(
            r"[^()]{0,60}?(?: [-–—]|[–—]) ?", sentence[spans[0][1] : spans[1][0]]
        ):
            found = [Candidate(sentence[a:b], number, a, [], 0) for a, b in spans]
            return dict(zip(dated, found, strict=True)) if len(dated) == 2 else {}
    return {}


def _overlap(first: Candidate, second: Candidate) -> bool:
    ends = first.start + len(first.text), second.start + len(second.text)
    return first.number == second.number and first.start < ends[1] and second.start < ends[0]


def _as_asked(text: str, spec: ColumnSpec, meanings: Meanings) -> str:
    last, whole = (meanings.asks_for(spec, (each,)) for each in ("surname only", "full name"))
    return text.split()[-1] if spec.column.type == "text" and last > max(whole, 0.5) else text
