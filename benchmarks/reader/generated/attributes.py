"""A column of a generated site: how a job asks for it, how the page calls it, and its values."""

import json
import re
from functools import cache
from html import escape
from pathlib import Path
from typing import NamedTuple

from workboard.job import Column
from workboard.values import read_column

FIELDS = Path(__file__).parents[1] / "fields"
SECTIONS = ["North", "Classic", "Recent", "Archive", "Summer", "Special", "General", "Advanced", "Regional"]
# How a page may dress a value, and what a user who wants it bare may say. With nothing said, it goes unsaid.
DRESS = [
    *((form, "") for form in ("{},", "{}:", ", {}", "{} |", "· {}", "{} ¶", "{} »")),
    ('"{}"', "no quotes"),
    ("“{}”", "without quotation marks"),
    ("{} (PDF)", "without the PDF note"),
    ("{} ({n})", "without the part in brackets"),
    ("{} ({word})", "without the note in parentheses"),
    ("{n}. {}", "without its number"),
    ("{n}.{n} {}", "leave out the section number"),
    ("{} [{n}]", "no footnote marks"),
    ("{}: {word}", "up to the colon"),
    ("{} - {word}", "only the part before the dash"),
    ("{} (19{n}{n})", "without the year"),
    ("Our {}", "without the word Our"),
    ("The Hon {}", "without The Hon"),
    ("Gx{}", "without the Gx prefix"),
    ("{} Ltd", "drop the Ltd"),
    ("{}, {word}", "the first only"),
    ("{}()", "without parentheses"),
]
WORDINGS = ["about {} in all", "({})", "{} or so", "up to {}", "since {}", "Noted: {}"]
AS_SHOWN = ["as shown", "in full", "exactly as written"]
SAMPLES = ["e.g. {}", "such as {}", "like {}", "for example '{}'", "z. B. {}", "par exemple {}"]
FLAGS = [
    "In stock",
    "Required",
    "Deprecated",
    "Read only",
    "Parking",
    "Vegan",
    "Online",
    "Shared",
    "Row lock",
    "Row share",
]
MARKS = [("X", ""), ("✓", ""), ("Yes", "No"), ("yes", "no"), ("*", ""), ("true", "false")]


class Attribute(NamedTuple):
    column: dict
    label: str
    css: str
    values: list  # as the gold table has them
    dress: str = "{}"
    emphasis: str = ""  # a tag around its first word
    marks: tuple = ()  # what stands for true and for false
    drawn: tuple = ()  # each row's markup, where that is no plain text
    crossed: frozenset = frozenset()  # the rows that have a line through them

    def text(self, row):
        if self.drawn:
            return self.drawn[row]
        if self.marks:
            return self.marks[self.values[row] == "false"]
        word = SECTIONS[row % len(SECTIONS)]
        return self.values[row] and self.dress.format(self.values[row], n=row % 9 + 1, word=word)

    def html(self, row):
        if self.drawn:
            return self.drawn[row]
        if row in self.crossed:
            return f"<s>{escape(self.text(row))}</s>"
        first, space, rest = escape(self.text(row)).partition(" ")
        return (
            f"<{self.emphasis}>{first}</{self.emphasis}>{space}{rest}"
            if self.emphasis and row % 4
            else first + space + rest
        )

    def described(self, words):
        description = ", ".join(filter(None, [self.column.get("description"), words]))
        return self._replace(column=self.column | {"description": description})

    def with_sample(self, dice):
        value = dice.choice(self.values)
        is_short = self.column["type"] == "text" and 0 < len(value) < 40 and "," not in value
        return self.described(dice.choice(SAMPLES).format(value)) if is_short else self


@cache
def topics():
    lines = (line for file in sorted(FIELDS.glob("*.jsonl")) for line in file.read_text("utf-8").splitlines())
    return [json.loads(line) for line in lines if line]


def attributes(dice, topic, count):
    """The key, and some of the topic's other fields."""
    first, *rest = [field for field in topic["fields"] if any(len(str(v)) > 2 for v in field["values"])]
    fields = [first, *dice.sample(rest, min(dice.randint(2, 5), len(rest)))]
    found = [_attribute(dice, field, count, field is first) for field in fields]
    for name in (lambda each: each.label.casefold(), lambda each: each.column["name"].casefold()):
        found = list({name(each): each for each in found[::-1]}.values())[::-1]
    return found


def flags(dice, count, labels=FLAGS):
    marks = dice.choice(MARKS)
    for label in dice.sample(labels, dice.randint(1, 4)):
        name = dice.choice(["{}", "is_{}", "has_{}", "marked_as_{}"]).format(label.lower().replace(" ", "_"))
        description = dice.choice(
            ["", f"True if it is {label.lower()}, otherwise false", f"Whether it is {label}"]
        )
        values = ["true", "false", *dice.choices(["true", "false"], k=count)][:count]
        dice.shuffle(values)
        yield Attribute(
            {"name": name, "type": "boolean", "description": description}, label, "flag", values, marks=marks
        )


def _attribute(dice, field, count, is_key):
    name, _, description = dice.choice(field["asked"]).partition(": ")
    texts = [str(value) for value in field["values"] if value != ""]
    kind = "text"
    for each in () if is_key else ("date", "number"):
        if all(r.value is not None and not r.doubt for r in read_column(texts, Column(name="x", type=each))):
            kind = each if max(map(len, texts)) < 20 else kind
            break
    values, gaps = [], 0.3 * (not is_key and count > 4 and dice.random() < 0.2)
    while len(values) < count:
        value = (
            _varied(dice, texts) if is_key or (kind == "text" and len(texts[0]) > 25) else dice.choice(texts)
        )
        if kind == "number":
            value = re.sub(r"\d(?=\D*$)", str(dice.randrange(1, 10)), value)
        while is_key and value.casefold() in map(str.casefold, values):
            value += f"{' ' * (' ' in value)}{dice.choice('ABCDEFGH' if ' ' in value else 'abcdefgh')}"
        values.append("" if values and dice.random() < gaps else value)
    label = dice.choice(field["labels"])
    css = re.sub(r"[^a-z]+", "-", dice.choice(field["labels"]).lower()).strip("-") or f"f{dice.randrange(9)}"
    if kind == "number" and not any(re.search(r"\d[.,]\d\d?(?!\d)|[.,]\d{4}", value) for value in values):
        kind = dice.choice(["integer", "number"])
    name = label.lower() if dice.random() < 0.2 else name  # people often copy the page's word
    column = {"name": name, "type": kind, "description": description * (dice.random() < 0.6)}
    return _dressed(dice, Attribute(column, label[:1].upper() + label[1:], css, values))


def _dressed(dice, plain):
    luck = dice.random()
    if plain.column["type"] != "text":
        return plain._replace(dress=dice.choice(WORDINGS)) if luck < 0.2 else plain
    if luck > 0.3 or any(re.search(r"[(:,\[\"]| - ", value) for value in plain.values):
        return plain._replace(emphasis=dice.choice(["b", "code", "i"])) if luck > 0.85 else plain
    dress, wish = dice.choice(DRESS)
    if re.search("author|writer|who|person|artist|director", f"{plain.column} {plain.label}".lower()):
        dress, wish = dice.choice([(dress, wish), ("by {}", ""), ("By {}", "")])
    dressed = plain._replace(dress=dress)
    if wish and luck < 0.07:
        shown = [dressed.text(row) for row in range(len(plain.values))]
        return plain._replace(values=shown).described(dice.choice(AS_SHOWN))
    return dressed.with_sample(dice) if wish and luck < 0.14 else dressed.described(wish)


def _varied(dice, texts):
    """The first part of one value, and the rest of another."""
    first, second = (re.findall(r"[^\W_]+[\W_]*", dice.choice(texts)) or ["x"] for _ in range(2))
    joined = "".join([*first[: max(len(first) // 2, 1)], *second[max(len(second) // 2, 1) :]])
    return re.sub(r"\d", lambda _: str(dice.randrange(10)), joined).strip()
