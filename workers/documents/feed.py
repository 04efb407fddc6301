"""RSS and Atom: a table of the entries."""

import io
from typing import Any

import feedparser

from workers.documents.fields import Fields, html_text, joined, table_of
from workers.documents.markup import Block, Converted, Text, Unreadable, html_of
from workers.documents.xml_records import fields_of, parse_xml

_ALWAYS = ("Title", "Link", "Published", "Author", "Category", "Summary")
# What feedparser gives under the names above, whichever kind of feed it is.
_STANDARD = frozenset(
    "title link pubDate published issued date updated modified author creator category subject "  # noqa: SIM905
    "description summary content encoded guid id enclosure".split()
)
_STANDARD_SPACES = ("http://www.w3.org/2005/Atom", "http://purl.org/", "http://backend.userland.com/")


def read_feed(text: str) -> Converted:
    # Given a string, feedparser would open it as an address or a file.
    parsed = feedparser.parse(
        io.BytesIO(text.lstrip().encode()),
        response_headers={"content-type": "application/xml; charset=utf-8"},
        sanitize_html=False,
    )
    fault = parsed.get("bozo_exception")
    if fault and not parsed.entries:
        raise Unreadable(f"it is a damaged feed: {fault}")
    extensions = _extensions(text)
    if len(extensions) != len(parsed.entries):
        extensions = [{} for _ in parsed.entries]
    records = [
        Fields(f"entry={number}", _fields(entry) | more)
        for number, (entry, more) in enumerate(zip(parsed.entries, extensions, strict=True), 1)
    ]
    title = _text(parsed.feed.get("title_detail"))
    blocks: list[Block] = [Text(title, "", "h1"), *table_of(records, always=_ALWAYS)]
    following = [link.get("href", "") for link in parsed.feed.get("links", ()) if link.get("rel") == "next"]
    is_cut = fault and not any(f"{name}>" in text[-2000:] for name in ("/rss", "/feed", ":feed", "RDF"))
    warnings = ("the feed breaks off before its end, so entries may be missing",) if is_cut else ()
    return Converted(html_of(blocks, next_page=following[0] if following else ""), warnings)


def _fields(entry: Any) -> dict[str, str]:
    stated = dict(entry)  # without feedparser's stand-ins for missing keys
    content = _text(next(iter(stated.get("content", ())), None))
    summary = _text(stated.get("summary_detail")) or content
    enclosure: dict[str, str] = next(iter(entry.get("enclosures", ())), {})
    authors = (author.get("name") or author.get("email") for author in stated.get("authors", ()))
    link = stated.get("link", "")
    return {
        "Title": _text(stated.get("title_detail")),
        # An Atom id stands in for a missing link, though it is seldom an address.
        "Link": "" if link.startswith(("urn:", "tag:")) else link,
        # As written: in UTC, an evening's entry would fall on the next day.
        "Published": stated.get("published") or stated.get("updated", ""),
        "Updated": stated.get("updated", ""),
        "Author": joined(authors) or stated.get("author", ""),
        "Category": joined(tag.get("label") or tag.get("term") for tag in stated.get("tags", ())),
        "Summary": summary,
        "Content": content if content != summary else "",
        "Enclosure URL": enclosure.get("href", ""),
        "Enclosure type": enclosure.get("type", ""),
        "Enclosure length": enclosure.get("length", ""),
        "ID": stated.get("id", ""),
    }


def _text(detail: Any) -> str:
    if not detail:
        return ""
    return html_text(detail["value"]) if "html" in detail["type"] else str(detail["value"])


def _extensions(text: str) -> list[dict[str, str]]:
    """Each entry's other elements. Of these, feedparser keeps the attributes or the text, but not both."""
    root = parse_xml(text, recover=True)
    found = []
    for entry in root.iter("{*}item", "{*}entry") if root is not None else ():
        if next(entry.iterancestors("{*}item", "{*}entry"), None) is None:
            found.append(fields_of(entry, skip=set(filter(_is_standard, entry))))
    return found


def _is_standard(element: Any) -> bool:
    space, _, name = str(element.tag).lstrip("{").rpartition("}")
    # Data services put their records inside <content>.
    holds_data = name == "content" and element.get("type", "").endswith("/xml")
    return name in _STANDARD and not holds_data and (not space or space.startswith(_STANDARD_SPACES))
