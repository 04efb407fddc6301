"""A generated site, with its job and its gold table."""

import csv
import json
import random
from html import escape
from itertools import chain
from pathlib import Path

from benchmarks.reader.generated import drawn
from benchmarks.reader.generated.attributes import SECTIONS, Attribute, attributes, flags, topics
from benchmarks.reader.generated.markup import (
    FACTS,
    LISTS,
    PROSE,
    facts,
    links,
    records,
    table,
    tabs,
    tag,
    variants,
)
from workboard.job import Column
from workboard.values import read_column

MENU = ["About us", "Contact", "Help", "Privacy policy", "Terms", "News", "Careers", "Press"]
QUERIES = [
    "{topic}",
    "All of them: {topic}",
    "Every {topic} with its {columns}",
    "List each {topic}",
    "{columns}",
]
ROUTES = {
    "list": 26,
    "two sources": 3,
    "home": 5,
    "categories": 7,
    "manual": 8,
    "details": 9,
    "home details": 3,
    "category details": 2,
    "cross": 2,
    "parts": 9,
    "variants": 3,
    "chapter details": 5,
}
SECTION_COLUMNS = [
    "section",
    "category: Its kind",
    "group: The heading above it",
    "class: What it belongs to",
    "topic",
    "chapter: Title of the part that describes it",
    "family: The group that it is listed under",
]
SECTION_DRESS = [
    ("{}", ""),
    ("{}", ""),
    ("4.{n}. {}", "without the number"),
    ("Class {n} — {}", "the name only"),
]
OWNER_TITLES = ["{}", "{}", "{} Reference", "5.{n}. {}", "About {}", "{} (overview)"]
FIGURE_COLUMNS = ["total", "amount: The figure for that year", "count: How many in the year", "value"]


def write_corpus(folder, seeds):
    every = topics()
    for seed in seeds:
        dice = random.Random(seed)
        Site(dice, *dice.sample(every, 9)).write(Path(folder, "tasks", f"generated-{seed}"))
    return Path(folder)


def _name_of(topic):
    return topic["topic"].partition(" (")[0].capitalize()


class Site:
    def __init__(self, dice, topic, *others):
        self.dice, self.pages, self.key_columns = dice, {}, 1
        [self.route] = dice.choices(list(ROUTES), list(ROUTES.values()))
        self.title, self.count = _name_of(topic), dice.choice([3, 5, 8, 12, 14, 14, 20, 30])
        self.shape, self.facts = dice.choice(LISTS), dice.choice(FACTS)
        self.is_bare, self.has_headings = dice.random() < 0.5, dice.random() < 0.8
        self.others = {_name_of(other): attributes(dice, other, 6) for other in others}
        self.other_title, self.other = next(iter(self.others.items()))
        self.shown = attributes(dice, topic, self.count)
        if self.shape == "table" and dice.random() < 0.3:
            self.shown += flags(dice, self.count)
        key, *rest = self.shown
        self.wanted = [key, *dice.sample(rest, dice.randint(min(len(rest), 1), min(len(rest), 4)))]
        if self.route not in ("variants", "cross") and dice.random() < 0.22:
            self._draw_some()
        if dice.random() < 0.35:  # a column that the site does not have
            self.wanted.append(dice.choice(self.other[1:] or self.other)._replace(values=[""] * self.count))
        names, step = dice.sample(SECTIONS, 4), max(self.count // dice.randint(2, 3), 2)
        dress, wish = dice.choice(SECTION_DRESS)
        values = [names[min(row // step, 3)] for row in range(self.count)]
        self.section = Attribute(
            drawn.column(dice.choice(SECTION_COLUMNS), "text"), "", "", values, dress
        ).described(wish)
        self.has_sections = self.count >= 8 and dice.random() < 0.4
        if (self.has_sections or "categor" in self.route) and dice.random() < 0.6:
            self.wanted.append(self.section)

    def _draw_some(self):
        dice, is_list = self.dice, "details" not in self.route
        if is_list and self.shape in ("table", "cards", "items") and dice.random() < 0.3:
            self.shown, flag = drawn.crossing(dice, self.shown)
            self.wanted.append(flag)
            return
        kinds = [drawn.badges, drawn.badges, drawn.stars] if is_list else [drawn.boxes, drawn.stars]
        more = list(dice.choice(kinds)(dice, self.count))
        self.shown += more
        self.wanted += more[: dice.randint(1, 2)]

    def write(self, task):
        dice, sources = self.dice, self._build()
        (task / "site").mkdir(parents=True)
        for path, html in self.pages.items():
            (task / "site" / path).write_text(html, "utf-8")
        wanted = list({each.column["name"].casefold(): each for each in self.wanted[::-1]}.values())[::-1]
        share = dice.choice([0, 0, 0.7])
        columns = [(each.with_sample(dice) if dice.random() < share else each).column for each in wanted]
        names = [column["name"] for column in columns]
        forms = QUERIES[:-1] if self.route in ("manual", "chapter details") else QUERIES
        query = dice.choice(forms).format(topic=self.title.lower(), columns=", ".join(names))
        sources = [f"{{SITE}}/{source}" for source in sources]
        job = {"query": query, "sources": sources, "columns": columns, "key": names[: self.key_columns]}
        (task / "job.json").write_text(json.dumps(job), "utf-8")
        (task / "about.json").write_text(json.dumps({"site": self.title, "kind": "generated"}), "utf-8")
        typed = ([r.value for r in read_column(each.values, Column(**each.column))] for each in wanted)
        with (task / "gold.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([names, *zip(*typed, strict=True)])

    def _build(self):
        dice, route, rows = self.dice, self.route, list(range(self.count))
        show = self._details if "details" in route else self._records
        if route == "cross":
            return [self._page("list.html", self.title, self._cross(rows))]
        if route in ("parts", "variants"):
            listed = self._page("list.html", self.other_title, self._parts(rows))
            return [dice.choice([listed, self._home([(listed, self.other_title)], rivals=False)])]
        if "categor" in route:
            parts = self._by_section(rows)
            entries = [
                (
                    self._page(f"part-{at}.html", self.section.text(some[0]), show(some)),
                    self.section.text(some[0]),
                )
                for at, some in enumerate(parts)
            ]
            return [self._home(entries)]
        body = self._in_sections(show, rows)
        if dice.random() < 0.25:
            decoy = tag("h2", escape(self.other_title)) + records(self.other, range(6), self.shape)
            body = dice.choice([decoy + tag("h2", escape(self.title)) + body, body + decoy])
        listed = self._page("list.html", self.title, body)
        if route in ("manual", "chapter details"):
            return [self._manual(listed)]
        if route == "two sources":
            return [
                listed,
                self._page("index.html", "Welcome", links(("about.html", word) for word in MENU[:3])),
            ]
        return [
            self._home([(listed, dice.choice([self.title, "Browse all", "Catalogue"]))])
            if "home" in route
            else listed
        ]

    def _parts(self, rows):
        """Each page is about one thing, which the rows on it belong to."""
        dice, owner = self.dice, self.other[0]
        shape = dice.choice(["options", "data"]) if self.route == "variants" else ""
        if shape == "options":
            self.shown = self.wanted = [
                each for each in self.wanted if all(each.values) and each in self.shown
            ][:2]
        pages, title = min(max(self.count // 3, 2), 6), dice.choice(OWNER_TITLES)
        is_one_page, entries, body = not shape and dice.random() < 0.25, [], ""
        for at in range(pages):
            some, heading = rows[at::pages], title.format(owner.values[at], n=at + 1)
            own = variants(self.shown, some, shape) if shape else PROSE + self._records(some)
            body += tag("h2", escape(heading)) + own
            if not is_one_page:
                entries.append((self._page(f"of-{at}.html", heading, own), owner.values[at]))
        values = [owner.values[row % pages] for row in rows]
        asked = Attribute(owner.column | {"description": ""}, "", "", values)
        self.wanted = [each for each in self.wanted if each is not self.section and any(each.values)]
        self.wanted.insert(dice.choice([0, 0, 1]), asked)
        self.key_columns = 2 if self.wanted[0] is asked else dice.choice([1, 2])
        return body if is_one_page else links(entries, "items")

    def _home(self, entries, rivals=True):
        body = links(entries, "shelves")
        if rivals and self.dice.random() < 0.5:
            other = self._page("other.html", self.other_title, records(self.other, range(6), self.shape))
            body += links([(other, self.other_title)], "more")
        if rivals and self.dice.random() < 0.5 and self.count > 10:
            body = f"<h2>Featured</h2>{self._records([0, 5, 10])}{body}"
        return self._page("index.html", "Welcome", body)

    def _manual(self, listed):
        """Chapters on other topics, with records of the same shape."""
        chapters = [(listed, self.title)]
        for at, (title, shown) in enumerate(self.others.items()):
            if "details" in self.route:
                body = PROSE + self._details(range(6), shown, f"c{at}-")
            else:
                body = PROSE + records(shown, range(6), self.shape) * (at % 3 > 0)
            chapters.append((self._page(f"chapter-{at}.html", title, body), title))
        self.dice.shuffle(chapters)
        return self._page(
            "index.html", "Manual", links((p, f"{n}. {t}") for n, (p, t) in enumerate(chapters, 1))
        )

    def _page(self, path, title, body):
        heading = tag("h1", escape(title)) * self.has_headings
        menu = side = ""
        if not self.is_bare:
            paths = [f"{words}.html".replace(" ", "-") for words in MENU]
            menu = tag("div", links(zip(paths, MENU, strict=True)), "top")
            side = tag("div", f"<h3>Elsewhere</h3>{records(self.other[:2], range(4), 'cards')}", "box")
            for each, words in zip(paths[:3], MENU, strict=False):
                self.pages[each] = f"<title>{words}</title>{menu}<h1>{words}</h1><p>We are here to help.</p>"
        owner = ["Example", "Harbour and Sons", "The Example Company"][self.count % 3]
        self.pages[path] = (
            f"<!doctype html><meta charset=utf-8><title>{escape(title)} | {owner}</title>{menu}"
            f"<main>{heading}{body}</main>{side}<footer><p>{owner}, since 1998</p></footer>"
        )
        return path

    def _by_section(self, rows):
        values = self.section.values
        return [[row for row in rows if values[row] == name] for name in dict.fromkeys(values)]

    def _in_sections(self, show, rows):
        if not self.has_sections:
            return show(rows)
        if self.shape == "table" and "details" not in self.route and self.dice.random() < 0.5:
            return table(self.shown, rows, self.section)
        parts = [(self.section.html(some[0]), show(some)) for some in self._by_section(rows)]
        return tabs(parts) if self.dice.random() < 0.25 else "".join(tag("h2", a) + b for a, b in parts)

    def _records(self, rows):
        return records(self.shown, rows, self.shape)

    def _cross(self, rows):
        """A figure for each row and year."""
        dice, key = self.dice, self.shown[0]
        years = list(map(str, range(first := dice.randrange(1990, 2020), first + dice.randint(3, 6))))
        figures = [[str(dice.randrange(100, 90_000)) for _ in rows] for _ in years]
        self.wanted = [
            key._replace(values=key.values * len(years)),
            Attribute(drawn.column("year", "integer"), "", "", [year for year in years for _ in rows]),
            Attribute(drawn.column(dice.choice(FIGURE_COLUMNS), "integer"), "", "", [*chain(*figures)]),
        ]
        self.key_columns = 2
        return table([key, *(Attribute({}, y, "", own) for y, own in zip(years, figures, strict=True))], rows)

    def _details(self, rows, shown=None, prefix=""):
        key, *others = shown or self.shown
        in_entry = others[:1] if len(others) > 1 and len(self.title) % 2 else []
        own, items = [each for each in others if each not in in_entry], []
        for row in rows:
            path = self._page(f"{prefix}{row}-item.html", key.values[row], facts(own, row, self.facts))
            words = escape(key.values[row]) if self.has_headings else "See more"
            items.append((f'<a href="{path}">{words}</a>', [each.html(row) for each in in_entry]))
        if in_entry and self.shape == "table":
            head = tag("tr", tag("th", escape(key.label)) + tag("th", escape(in_entry[0].label)))
            return tag(
                "table", head + "".join(tag("tr", tag("td", link) + tag("td", one)) for link, [one] in items)
            )
        each = (
            link + "".join(f" {tag('span', one, in_entry[0].css)}" for one in more) for link, more in items
        )
        return tag("ul", "".join(tag("li", one, "item") for one in each), "items")
