"""Replies that stand in place of the page that was asked for. No I/O.

Each test needs two signs, because a real page taken for a wall would lose its rows.
"""

import re
from collections.abc import Mapping
from urllib.parse import unquote, urlsplit

from workers.page import Page

_WALL_TEXT = 1500  # characters; a page that says more has content of its own
_HEADLINE = re.compile(rb"<(?:title|h1)\b[^<>]{0,200}>([^<]{0,200})", re.IGNORECASE)
_CHALLENGE_WORDS = re.compile(
    rb"just a moment|attention required|checking your browser|security check|robot check|captcha"
    rb"|are you a? ?(?:robot|human)|you are (?:a )?human|not a robot|human verification",
    re.IGNORECASE,
)
_CHALLENGE_PARTS = re.compile(
    rb"""(?:class|id|src|action|name)=["']?[^"'<>]{0,200}?(?:captcha|challenge|turnstile)""", re.IGNORECASE
)
_LOGIN_WORDS = re.compile(
    r"\b(?:log|sign)[ _-]?(?:in|on)\b|登录|ログイン|anmeld|connexion".encode(), re.IGNORECASE
)
_PASSWORD = re.compile(rb"""type\s?=\s?["']?password""", re.IGNORECASE)
_MISSING_WORDS = re.compile(
    r"\b404\b|not (?:be )?found|no longer (?:exists|available)|does(?: not|n.t) exist|no such"
    r"|nicht gefunden|introuvable|no encontrad|不存在|未找到|見つかりません".encode(),
    re.IGNORECASE,
)
_ANY_WORDS = re.compile(
    b"|".join(words.pattern for words in (_CHALLENGE_WORDS, _LOGIN_WORDS, _MISSING_WORDS)), re.IGNORECASE
)


def is_challenge(headers: Mapping[str, str], body: bytes) -> bool:
    if headers.get("cf-mitigated") == "challenge" or "x-amzn-waf-action" in headers:
        return True
    return bool(
        _CHALLENGE_WORDS.search(_headlines(body)) and _CHALLENGE_PARTS.search(body) and _is_bare(body)
    )


def has_suspect_headline(body: bytes) -> bool:
    """A quick look that clears nearly every real page."""
    return bool(_ANY_WORDS.search(_headlines(body)))


def is_login_wall(asked: str, page: Page) -> bool:
    if not _PASSWORD.search(page.body):
        return False
    before, after = urlsplit(asked), urlsplit(page.url)
    if before.path.rstrip("/") != after.path.rstrip("/"):
        promises_return = len(before.path) > 1 and unquote(before.path) in unquote(after.query)
        if promises_return or _LOGIN_WORDS.search(after.path.encode()):
            return True
    return bool(_LOGIN_WORDS.search(_headlines(page.body))) and _is_bare(page.body)


def says_missing(body: bytes) -> bool:
    return bool(_MISSING_WORDS.search(_headlines(body)))


def same_words(page: Page, other: Page) -> bool:
    """Whether two pages read alike, apart from each repeating its own address."""
    words, other_words = _visible_text(page.body).split(), _visible_text(other.body).split()
    made_up = other.url.rpartition("/")[2]
    return len(words) == len(other_words) and all(
        word == other_word or made_up in other_word
        for word, other_word in zip(words, other_words, strict=True)
    )


def _headlines(body: bytes) -> bytes:
    return b" ".join(_HEADLINE.findall(body, 0, 4096))


def _is_bare(body: bytes) -> bool:
    return len(_visible_text(body)) < _WALL_TEXT and not re.search(rb"(?i)<th\b", body)


def _visible_text(body: bytes) -> str:
    from selectolax.lexbor import LexborHTMLParser

    # Walls are small, and parsing deep nesting is quadratic.
    tree = LexborHTMLParser(body[:200_000])
    tree.strip_tags(["script", "style", "template"])
    return " ".join(tree.text(separator=" ").split())
