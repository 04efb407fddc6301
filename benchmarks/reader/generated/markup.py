"""The ways in which a generated site sets its records."""

import json
from html import escape

LISTS = [
    *["table"] * 4,
    "cards",
    "cards",
    "labels",
    "one line",
    "runs",
    "facts",
    "items",
    "lines",
    "rules",
    "terms",
    "terms",
]
FACTS = ["facts", "facts", "pairs", "pairs", "labels", "cards", "items", "data"]
_FORMS = {
    "facts": ("<dt>{0}</dt><dd>{1}</dd>", "dl", ""),
    "pairs": ("<tr><th>{0}:</th><td>{1}</td></tr>", "table", ""),
    "labels": ("<p><b>{0}:</b> {1}</p>", "", ""),
    "runs": ("<p>{0}: {1}</p>", "", ""),
    "cards": ('<p class="{2}">{1}</p>', "", ""),
    "items": ("<li>{0}: {1}</li>", "ul", ""),
    "one line": ("{0}: {1}", "p", " | "),
    "lines": ("{0}: {1}", "pre", "\n"),
    "rules": ("<br>{0}: {1}", "", ""),
    "terms": ("<p><em>{0}:</em> {1}</p>", "", ""),
}
PROSE = "<p>This applies until it is changed. See <a href='index.html'>the contents</a>.</p>"


def tag(name, content, css=""):
    return f'<{name} class="{css}">{content}</{name}>' if css else f"<{name}>{content}</{name}>"


def links(pairs, css=""):
    return tag("ul", "".join(f'<li><a href="{path}">{escape(words)}</a></li>' for path, words in pairs), css)


def table(shown, rows, groups=None):
    """`groups` heads each stretch of rows with a row of its own."""
    lines = [tag("tr", "".join(tag("th", escape(each.label)) for each in shown))]
    for row in rows:
        if groups and (row == rows[0] or groups.values[row] != groups.values[row - 1]):
            lines.append(f'<tr><td colspan="{len(shown)}"><b>{groups.html(row)}</b></td></tr>')
        lines.append(tag("tr", "".join(tag("td", each.html(row)) for each in shown)))
    return tag("table", "".join(lines))


def records(shown, rows, shape):
    key, *others = shown
    if shape == "table":
        return table(shown, rows)
    form = {
        "cards": f'<div class="card"><h3 class="{key.css}">{{}}</h3>{{}}</div>',
        "runs": "<h3>{}</h3>{}",
        "rules": "<hr><b>{}</b>{}<br>",
        "terms": f"<dt><code>{{}}</code></dt><dd>{PROSE}{{}}</dd>",
        "items": "<article><h3>{}</h3>{}</article>",
    }.get(shape, "<div><h3>{}</h3>{}</div>")
    each = (form.format(key.html(row), facts(others, row, shape)) for row in rows)
    return tag("dl" if shape == "terms" else "div", "".join(each))


def variants(shown, rows, shape):
    """A page that shows its first variant, and holds them all in its data or in a drop-down list."""
    if shape == "options":
        texts = (" – ".join(escape(each.text(row)) for each in shown) for row in rows)
        options = "".join(tag("option", text) for text in texts)
        return f'<label for="pick">{escape(shown[0].label)}</label><select id="pick">{options}</select>'
    items = [{each.css.replace("-", "_"): each.values[row] for each in shown} for row in rows]
    script = json.dumps({"variants": items}).replace("<", "&lt;")
    return f'{facts(shown, rows[0], "facts")}<script type="application/json">{script}</script>'


def tabs(panels):
    """From each tab's words and its panel's content."""
    buttons = (f'<a role="tab" href="#panel-{at}">{words}</a>' for at, (words, _) in enumerate(panels))
    bodies = (f'<div id="panel-{at}">{body}</div>' for at, (_, body) in enumerate(panels))
    return tag("div", "".join(buttons), "tabs") + "".join(bodies)


def facts(shown, row, shape):
    shown = [each for each in shown if each.text(row)]
    if shape == "data" and not any(each.drawn for each in shown):
        data = {"@type": "Thing", **{each.css.replace("-", "_"): each.values[row] for each in shown}}
        script = json.dumps(data).replace("<", "&lt;")
        return f'<p>Read on.</p><script type="application/ld+json">{script}</script>'
    form, outer, joint = _FORMS.get(shape, _FORMS["labels"])
    named = (each for each in shown if each.label)
    inner = joint.join(form.format(escape(each.label), each.html(row), each.css) for each in named)
    bare = "".join(each.html(row) for each in shown if not each.label)
    return (tag(outer, inner) if outer else inner) + (bare and tag("div", bare))
