"""Positioned words, gathered into lines and phrases."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from workers.documents.markup import LOWER, RAISE, Span, is_figure
from workers.documents.right_to_left import in_reading_order

_JOINS_NEXT = re.compile(r"[•◦▪■●‣·$€£¥]|\(cid:\d+\)")
_DIGIT_GROUP = re.compile(r"\d{3}(?:[.,]\d+)?\W?")


class Word(NamedTuple):
    """A word or a phrase. Distances are in points from the page's top left corner."""

    text: str
    left: float
    right: float
    top: float
    bottom: float
    bold: bool = False
    fixed_pitch: bool = False
    mirrored: bool = False  # on a page that reads from the right, distances are from its right edge

    @property
    def size(self) -> float:
        return self.bottom - self.top

    @property
    def span(self) -> Span:
        return self.left, self.right


class Rule(NamedTuple):
    left: float
    right: float
    y: float


@dataclass
class Line:
    phrases: list[Word]

    def __post_init__(self) -> None:
        longest = max(self.phrases, key=lambda phrase: len(phrase.text))
        self.top, self.bottom, self.size = longest.top, longest.bottom, longest.size
        self.left, self.right = self.phrases[0].left, self.phrases[-1].right
        self.middle = (self.top + self.bottom) / 2
        self.bold = all(phrase.bold for phrase in self.phrases)
        self.text = " ".join(phrase.text for phrase in self.phrases)


def overlap(one: Span, other: Span) -> float:
    """Negative for the distance between spans that do not meet."""
    return min(one[1], other[1]) - max(one[0], other[0])


def lines_of(words: list[Word]) -> list[Line]:
    rows: list[list[Word]] = []
    tallest = None
    for word in sorted(words, key=lambda word: (word.top + word.bottom, word.left)):
        shared = overlap((word.top, word.bottom), (tallest.top, tallest.bottom)) if tallest else 0
        if tallest and shared > 0.55 * min(word.size, tallest.size):
            rows[-1].append(word)
            tallest = word if tallest.size < word.size < 2 * tallest.size else tallest
        else:
            rows.append([word])
            tallest = word
    return [Line(_phrases(sorted(row, key=lambda word: word.left))) for row in rows]


def _phrases(words: list[Word]) -> list[Word]:
    main = max(words, key=lambda word: (round(word.size), len(word.text)))
    phrases: list[Word] = []
    for index, word in enumerate(words):
        if (
            word.size < 0.85 * main.size
            and word.bottom < main.bottom - 0.2 * main.size
            and len(word.text) < 6
        ):
            word = word._replace(text=RAISE + word.text + LOWER, top=main.top, bottom=main.bottom)
        before = words[index - 1]
        if not phrases or _are_apart(before, word):
            phrases.append(word)
            continue
        last = phrases[-1]
        space = " " if word.left - before.right > 0.12 * word.size and word.text[0] != RAISE else ""
        text = word.text + space + last.text if word.mirrored else last.text + space + word.text
        phrases[-1] = last._replace(text=text, right=word.right)
    return [
        phrase
        if phrase.text.isascii()
        else phrase._replace(text=in_reading_order(phrase.text, from_right=phrase.mirrored))
        for phrase in phrases
    ]


def _are_apart(before: Word, word: Word) -> bool:
    if _JOINS_NEXT.fullmatch(before.text) and (before.text not in "$€£¥" or is_figure(word.text)):
        # A sign that closes one amount does not open the next.
        return before.text in "€£¥" and word.left - before.right > word.size
    gap = (word.left - before.right) / max(word.size, before.size, 1)
    if before.fixed_pitch or word.fixed_pitch:
        return gap > 0.95
    # Columns of figures are set closer than columns of words.
    if is_figure(before.text) and is_figure(word.text) and not before.text.endswith(","):
        return gap > (0.6 if _DIGIT_GROUP.fullmatch(word.text) and before.text.isdigit() else 0.4)
    return gap > 0.85
