"""Makes a task's gold table from its labelling rule, without the reader. tasks.yaml explains the rules."""

import re
from urllib.parse import unquote, urldefrag

from selectolax.lexbor import LexborHTMLParser


def _parsed(path):
    content = path.read_bytes()
    try:
        text = content.decode()
    except UnicodeDecodeError:
        text = content.decode("latin-1")
    page = LexborHTMLParser(text)
    page.strip_tags(["script", "style"])
    for mark in page.css("a.headerlink"):
        mark.decompose()
    for block in page.css("br, p, div, li, dt, dd, td, pre"):
        block.insert_after(" ")
    return page.root


def _stepped(node, step):
    if step == "..":
        return node.parent
    if step in ("+", "-"):
        while node := node.next if step == "+" else node.prev:
            if node.is_element_node:
                break
        return node
    return node.css_first(step)


def _value(rule, record, page):
    """`rule` is a path, or a path and a regular expression whose first group is kept."""
    path, pattern = (rule, "(.*)") if isinstance(rule, str) else rule
    path, _, attribute = path.partition("@")
    node = record
    for step in map(str.strip, path.split(" | ")):
        if node is not None and step not in ("", "."):
            node = page if step == "/" else _stepped(node, step)
    if node is None:
        return ""
    text = node.attributes.get(attribute) or "" if attribute else node.text()
    found = re.search(pattern, " ".join(text.split()))
    return (found[1] or "").strip() if found else ""


def _pages(site, task):
    patterns = task["pages"].split()
    paths = [path for pattern in patterns for path in sorted(site.glob(pattern))]
    if "links" in task:
        paths = [
            (path.parent / unquote(urldefrag(link.attributes["href"]).url)).resolve()
            for path in paths
            for link in _parsed(path).css(task["links"])
        ]
    return map(_parsed, dict.fromkeys(paths))


def gold_rows(site, task):
    rows = []
    for page in _pages(site, task):
        for record in page.css(task["records"]) if "records" in task else [page]:
            if "where" in task and not _value(task["where"], record, page):
                continue
            row = {name: _value(column["at"], record, page) for name, column in task["columns"].items()}
            if all(row[name] for name in key_of(task)) and row not in rows:
                rows.append(row)
    keys = {tuple(row[name] for name in key_of(task)) for row in rows}
    if not rows or len(keys) < len(rows):
        raise ValueError(f"its rule gives {len(rows)} rows with {len(keys)} keys")
    return rows


def key_of(task):
    return task.get("key") or list(task["columns"])[:1]
