"""What the addresses of rows' own pages have in common."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from workers.wide.names import compact, folded

# The ways in which sites write a name into an address, as in /wiki/{Key_Name} or /tea/{key-name}.
_SLOT = re.compile(r"\{(Key|key)([-_+ ]?)(?:Name|name)\}")
_SLOTS = [
    f"{{{a}{joint}{b}}}" for a, b in (("Key", "Name"), ("key", "name")) for joint in ("_", "-", "+", " ", "")
]


def address_shape(url: str, name: str) -> str:
    """The same for pages of one kind: the address with * for whatever names or numbers the row."""
    parts, own = urlsplit(url), compact(name)
    steps = parts.path.removesuffix("/").split("/")[1:]
    masked = ["*" if re.search(r"\d", s) or (own and own in compact(unquote(s))) else s for s in steps]
    query = "&".join(sorted({f"{field}=*" for field, _ in parse_qsl(parts.query)}))
    if "*" not in masked and masked and not query:
        masked[-1] = "*"
    return f"{parts.scheme}://{parts.netloc}/{'/'.join(masked)}{query and '?'}{query}"


def address_pattern(pages: Iterable[tuple[str, str]]) -> str:
    """From names and their addresses, a pattern that gives most of them and at least two. Or else ""."""
    pages = list(dict.fromkeys(pages))
    counts = Counter(pattern for name, url in pages for pattern in _patterns(name, url))
    for pattern, count in counts.most_common(1):
        if count > max(len(pages) / 2, 1):
            return pattern
    return ""


def address_for(pattern: str, name: str) -> str:
    return _SLOT.sub(lambda slot: _spelled(slot[0], name), pattern)


def is_pattern(address: str) -> bool:
    return _SLOT.search(address) is not None


def _patterns(name: str, url: str) -> Iterator[str]:
    host_end = url.find("/", url.find("//") + 2)  # a name never chooses the host
    for slot in _SLOTS:
        spelled = _spelled(slot, name)
        if spelled and (at := url.rfind(spelled)) > host_end > 0:
            yield url[:at] + slot + url[at + len(spelled) :]


def _spelled(slot: str, name: str) -> str:
    joint = slot[4:-5]
    parts = name.split() if slot[1] == "K" else re.findall(r"[^\W_]+", re.sub("['’]", "", folded(name)))
    return joint.replace(" ", "%20").join(quote(part, safe="(),'!") for part in parts)
