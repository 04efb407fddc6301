"""Columns that a generated site shows with no plain value: badges, boxes, stars and crossed-out rows."""

from benchmarks.reader.generated.attributes import Attribute, flags

BADGES = [
    "Sponsored",
    "New",
    "Sold out",
    "Featured",
    "Verified",
    "Sale",
    "Urgent",
    "Remote",
    "Organic",
    "Beta",
]
_BADGE_FORMS = [
    '<span class="badge">{label}</span>',
    '<span class="tag">{label}</span>',
    "<em>{label}</em>",
    '<span class="flag flag-{css}">{label}</span>',
    '<i class="icon icon-{css}"></i>',
    '<img src="{css}.png" alt="{label}">',
]
_RATING_COLUMNS = [
    "stars",
    "rating: Out of five",
    "score: How many stars",
    "Bewertung",
    "grade: Filled stars",
]
_CROSSED_COLUMNS = [
    "cancelled",
    "withdrawn: True if it is struck out",
    "crossed_out",
    "called off: Has a line through it",
]


def column(asked, kind):
    name, _, description = asked.partition(": ")
    return {"name": name, "type": kind, "description": description}


def badges(dice, count):
    form = dice.choice(_BADGE_FORMS)
    for flag in flags(dice, count, BADGES):
        badge = form.format(label=flag.label, css=flag.label.lower().replace(" ", "-"))
        yield flag._replace(label="", drawn=tuple(badge * (value == "true") for value in flag.values))


def boxes(dice, count):
    for flag in flags(dice, count):
        name = flag.label.lower().replace(" ", "_")
        form = f'<input type="checkbox" name="{name}" id="{name}"{{}}>'
        form += f'<label for="{name}">{flag.label}</label>'
        drawn = (form.format(" checked" * (value == "true")) for value in flag.values)
        yield flag._replace(label="", drawn=tuple(drawn))


def stars(dice, count):
    draw = dice.choice(
        [
            lambda n: '<i class="star full"></i>' * n + '<i class="star"></i>' * (5 - n),
            lambda n: f'<span class="stars stars-{n}"></span>',
            lambda n: '<img src="star.png">' * n,
        ]
    )
    values = [dice.randint(1, 5) for _ in range(count)]
    asked = column(dice.choice(_RATING_COLUMNS), dice.choice(["integer", "number"]))
    drawn = tuple(f'<span class="rating">{draw(value)}</span>' for value in values)
    return [Attribute(asked, dice.choice(["", "", "Rating"]), "meta", list(map(str, values)), drawn=drawn)]


def crossing(dice, shown):
    """The columns with some rows crossed out, and the column that says which."""
    count = len(shown[0].values)
    rows = frozenset(dice.sample(range(count), max(count // 4, 1)))
    values = [str(row in rows).lower() for row in range(count)]
    flag = Attribute(column(dice.choice(_CROSSED_COLUMNS), "boolean"), "", "", values)
    return [each._replace(crossed=rows) for each in shown], flag
