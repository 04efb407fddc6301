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
from workers.wide.names import tokens
from workers.wide.subject import Extent, Subject

GUESSED = "it was picked from a sentence by the words before it, and no model has read that"
SENTENCES = 40  # of a page, from its start
CUE_WORDS = 9
LEAST_SCORE = 0.3
_UNRELATED = 0.35  # the encoder finds any two words about this close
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
        if (score := _score(each, spec, specs, meanings, cues.get(spec.column.name, ()))) >= LEAST_SCORE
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
            text = _as_asked(each.text, spec, meanings)
            claims[name] = Claim(
                name, text, passage.text, subject.document.url, GUESSED, f"{IN_TEXT}{passage.start}"
            )
    return claims


def _sentences(subject: Subject) -> list[int]:
    passages = subject.passages
    prose = (n for n in subject.scope if passages[n].text.count(" ") > 3 and " | " not in passages[n].text)
    return [n for n in prose if not passages[n].is_link and not passages[n].level][:SENTENCES]


def _candidates(subject: Subject, spec: ColumnSpec) -> Iterator[Candidate]:
    own = set(tokens(subject.name))
    for rank, number in enumerate(_sentences(subject)):
        sentence = subject.passages[number].text
        for start, end in _spans(sentence, spec):
            text = sentence[start:end]
            if not rejection(text, spec.column) and not own & set(tokens(text)):
                yield Candidate(text, number, start, _before(sentence, start), rank)


def _spans(sentence: str, spec: ColumnSpec) -> list[tuple[int, int]]:
    kind = spec.column.type
    if kind == "date":
        return list(find_dates(sentence))
    if kind in ("integer", "number"):
        return list(find_numbers(sentence))
    if kind != "text":
        return []
    dates = find_dates(sentence)
    names = (found.span() for found in _NAME.finditer(sentence) if found.start())
    return [(a, b) for a, b in names if b - a > 2 and not any(c < b and a < d for c, d in dates)]


def _before(sentence: str, at: int) -> list[str]:
    text = sentence[:at]
    for start, end in reversed(find_dates(text)):
        text = text[:start] + text[end:]
    return [word for word in reversed(words(text)) if word.isalpha()][:CUE_WORDS]


def _score(
    found: Candidate, spec: ColumnSpec, specs: Sequence[ColumnSpec], meanings: Meanings, cues: Sequence[str]
) -> float:
    # The year of a discovery is announced by the word that names the discoverer's column.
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
    return cue * (0.5 + fit) * 0.98**found.rank


def _closeness(word: str, spec: ColumnSpec, meanings: Meanings) -> float:
    named, described = stems(spec.name), stems(spec.meaning)
    if stems(word) & named:
        return 1.0
    if stems(word) & described:
        return 0.8
    vector = meanings.by_words(word)
    asked = [each for each in words(f"{spec.name} {spec.meaning}") if len(each) > 3][:8]
    close = max((float(vector @ meanings.by_words(each)) for each in asked), default=0.0)
    return max(close - _UNRELATED, 0) / (1 - _UNRELATED)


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
