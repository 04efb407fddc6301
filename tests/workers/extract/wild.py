"""Recipes that are well formed and make no sense."""

SELECTORS = ["", "*", "html", "head", "title", "a", "td", "tr", "table", "h1", "h3", "li", "dt", "p", ".card"]
SELECTORS += [".price", ":root", "a, h3", "li:nth-child(2n)", ":not(p)", "div:has(> h3)", "[href]", "nothing"]
NAMES = ["", "Name", "Price", "Origin", "name", "items", "items.0.name", "..", "[", "*", "0"]
PATTERNS = ["", "", "", ".", "(x)?", r"(\d+)|(\w+)", "^$", r"\b", r"(?<=\$)\d", "(?r).."]


def wild_place(dice):
    pick = dice.choice
    return {
        "kind": pick(
            ["element", "element", "cell", "label", "heading", "group", "parent", "json", "address"]
        ),
        "scope": pick(["record", "record", "page", "entry"]),
        "name": pick(NAMES),
        "css": pick(["", pick(SELECTORS), pick(SELECTORS)]),
        "nth": pick([0, 0, 0, 1, -1, -99, 10**20]),
        "inner": pick(["", "", pick(SELECTORS)]),
        "part": pick(["text", "text", "own", "struck"]),
        "attribute": pick(["", "", "", "", "href", "class", " "]),
    }


def wild_cut(dice):
    pick = dice.choice
    cut = {
        "line": pick([0, -1, 50]),
        "line_with": pick(["$", "\n"]),
        "after": pick([" ", "$"]),
        "before": pick([" ", "."]),
        "pattern": pick(PATTERNS),
        "span": pick(["number", "date"]),
        "nth": pick([-1, 7]),
        "mark": True,
    }
    return {name: value for name, value in cut.items() if dice.random() < 0.12}


def wild_layout(dice, columns):
    pick = dice.choice
    records = {
        "kind": pick(["page", "table", "block", "run", "json"]),
        "css": pick(["", pick(SELECTORS)]),
        "headers": pick([[], [pick(NAMES)]]),
        "transposed": dice.random() < 0.2,
        "path": pick(NAMES),
    }
    readings = [{"column": name, "place": wild_place(dice), "cut": wild_cut(dice)} for name in columns * 2]
    only = [{"place": wild_place(dice), "matches": pick(PATTERNS), "negate": pick([True, False])}]
    return {
        "records": records,
        "readings": pick([readings] * 9 + [[]]),
        "only": pick([[], [], only]),
        "fits": pick(["", "", pick(SELECTORS)]),
    }


def wild_recipe(dice, starts, columns):
    pick = dice.choice
    hops = [{"links": pick(SELECTORS), "address": pick(PATTERNS), "stay": pick([True, False])} for _ in "12"]
    return {
        "start": starts * pick([1, 1, 1, 2]),
        "route": hops[: pick([0, 0, 1, 2])],
        "layouts": [wild_layout(dice, columns) for _ in range(pick([1, 1, 1, 1, 2, 0]))],
        "paged": pick([True, False]),
    }
