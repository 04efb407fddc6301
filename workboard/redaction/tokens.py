"""Tokens in addresses: which parts are credentials, and the placeholders that stand for them.

A placeholder depends on the parameter's name alone, so a renewed token gives the same job and recipe.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

PLACEHOLDER = re.compile(r"REDACTED_[A-Z0-9_]+")

_WORD = re.compile(r"""[^\s"'`<>\\(\[][^\s"'`<>\\]*""")
_PARAMETERS = (
    re.compile(r"(?:[?&#]|&amp;)(?P<name>[^=?&;#/]{1,80})=(?P<value>[^?&#]+)"),
    re.compile(r";(?P<name>[^=?&;#/]{1,80})=(?P<value>[^?&;#/]+)"),
    # In an address that is itself a parameter's value.
    re.compile(r"%(?:3F|26)(?P<name>[\w.-]{1,80})%3D(?P<value>(?:(?!%26)[^?&#])+)", re.IGNORECASE),
)
_USER = re.compile(r"(?<=://)[^/?#]+(?=@)")
_WEB_TOKEN = re.compile(r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*")  # RFC 7519
# Formats that their issuers made to be recognised: GitHub, GitLab, Slack, Stripe, Google and Telegram.
_ISSUED = re.compile(
    r"(?<![A-Za-z0-9])(?:gh[opsur]_[A-Za-z0-9]{36,}|github_pat_\w{60,}|glpat-[\w-]{20,}|xox[abp]-\d+-[\w-]{20,}"
    r"|[rs]k_live_[A-Za-z0-9]{20,}|AIza[\w-]{35})|(?<=/bot)\d{6,}:[\w-]{35}",
    re.ASCII,
)
# `/token/0x…` and `/key/…` are left alone: registers of coins and of public keys name their pages so.
_MARKED = re.compile(
    r"/(?:(?:private|secret|(?:api|access|auth|private|secret)[-_]?(?:key|token))[-_=/]|(?:key|token)[-_=])"
    r"(?!0x)(?P<value>(?=[a-z]*\d)(?=\d*[a-z])[a-z0-9]{20}[\w-]*)",
    re.IGNORECASE | re.ASCII,
)
_WEB_PATH = re.compile(r"(?:\w+://[^/?#]+|[^/?#]+[.:][^/?#]+)(/[^?#]*)")
_IN_PATH = "path token"
_SITE = re.compile(r"(?:\w+://)?(?:[^/?#]*@)?([^/?#]*)")

# These match the end of a name that is in lower case and has no punctuation.
_ALWAYS = re.compile(
    r"(?:(?:api|access|auth|app|secret|private|subscription|licen[cs]e|consumer)(?:key|token)|accesskeyid"
    r"|(?:id|refresh|security|session|bearer|user)token|secret|passw(?:or)?d|pwd|passphrase|authorization"
    r"|(?:php|asp|j|cf)sess(?:ion)?id)$"
)
_UNLESS_SHORT = re.compile(r"(?:token|signature|^sig|hmac|jwt|credentials?|passcode)$")
_UNLESS_WORDS = re.compile(r"(?:auth|sess(?:ion)?(?:id)?|^sid|^pass|csrf|xsrf)$")
_IF_RANDOM = re.compile(r"(?:key|^appid|^clientid)$")
_IF_LONG = re.compile(r"^(?:code|ticket)$")
# A place in a list gives no access.
_CURSOR = re.compile(r"page|paging|next|cursor|continu|skip|resumption|sync|sort|start")
# What a signature covers in S3, Google Cloud Storage, CloudFront and Azure. It is renewed with the signature.
_SIGNED = re.compile(r"x(?:amz|goog)(?:date|expires)|expires|policy|keypairid|googleaccessid|s[et]|sk[et]")
_SIGNATURE = re.compile(r"[?&](?:[\w-]*signature|sig)=", re.IGNORECASE)


class Token(NamedTuple):
    address: str  # where it was found, with placeholders
    name: str
    value: str  # as it was written there
    placeholder: str
    is_secret: bool = True  # False for the date of a signature, which only has to go back with it

    def __repr__(self) -> str:
        return f"Token({self.placeholder})"


def placeholder_for(name: str, number: int = 1) -> str:
    return f"REDACTED_{re.sub('[^A-Z0-9]+', '_', name.upper()).strip('_')}" + (
        f"_{number}" if number > 1 else ""
    )


def is_credential(name: str, value: str) -> bool:
    """`api_key=abc` is one. `key=name`, `token=ETH` and `session=2023-2024` choose what a page shows."""
    name = re.sub("[^a-z0-9]", "", name.lower())
    if not value or PLACEHOLDER.fullmatch(value):
        return False
    if _ALWAYS.search(name):
        return True
    if _CURSOR.search(name):
        return False
    if _UNLESS_SHORT.search(name):
        return len(value) >= 6
    if _UNLESS_WORDS.search(name):
        return len(value) >= 6 and not is_ordinary(value)
    if _IF_LONG.search(name):
        return len(value) >= 24 and looks_random(value)
    return bool(_IF_RANDOM.search(name)) and looks_random(value)


def is_ordinary(value: str) -> bool:
    """A word, a number or a date, which a page may well hold for other reasons."""
    return len(value) <= 10 and (value.isalpha() or not any(map(str.isalpha, value)))


def looks_random(value: str) -> bool:
    """Unlike `north-america`, `blue-widget-2000` or `Europe/Copenhagen`."""
    runs = re.findall("[A-Za-z0-9]{8,}", value)
    return len(value) >= 12 and any(len(run) >= 20 or not (run.isalpha() or run.isdigit()) for run in runs)


class Tokens:
    """Swaps tokens for placeholders, and keeps those that it finds. A site's second key is number 2."""

    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix
        self.found: list[Token] = []
        self._numbers: dict[tuple[str, str], dict[str, int]] = {}

    def hide(self, address: str) -> str:
        if address[:1] in "/." or address[:5].lower() == "file:" or address[1:3] == ":\\":
            return address
        site = _SITE.match(address)
        tokens, done = [], 0
        pieces: list[str] = []
        for name, start, end, is_secret in sorted(_credentials(address), key=lambda each: each[1]):
            if start < done:
                continue
            value = address[start:end]
            numbers = self._numbers.setdefault((site[1].lower() if site else "", placeholder_for(name)), {})
            # Two links may be signed in the same second today, and not tomorrow.
            identity = unquote(value) if is_secret else address
            placeholder = placeholder_for(self._prefix + name, numbers.setdefault(identity, len(numbers) + 1))
            tokens.append((name, value, placeholder, is_secret))
            pieces += address[done:start], placeholder
            done = end
        hidden = "".join(pieces) + address[done:]
        for _, value, placeholder, is_secret in tokens:
            if is_secret and looks_random(value):  # it may be in the path too
                hidden = hidden.replace(value, placeholder)
        self.found += (Token(hidden, *token) for token in tokens)
        return hidden

    def hide_in_text(self, text: str) -> str:
        def hidden(word: re.Match[str]) -> str:
            address = word[0].rstrip(".,;:!?)]")
            return (
                self.hide(address) + word[0][len(address) :]
                if "=" in address or "://" in address
                else word[0]
            )

        return _WORD.sub(hidden, text)


def without_tokens(text: str) -> str:
    """The text with placeholders in its addresses."""
    return Tokens().hide_in_text(text)


def placeholders_in(address: str) -> list[str]:
    """Those that stand for a token. `?file=REDACTED_REPORT.pdf` is an ordinary address."""
    parameters = (found for pattern in _PARAMETERS for found in pattern.finditer(address))
    named = [
        found["value"]
        for found in parameters
        if re.fullmatch(placeholder_for(unquote(found["name"])) + r"(?:_\d+)?", found["value"])
    ]
    return named + re.findall(
        rf"(?:{placeholder_for('jwt')}|{placeholder_for(_IN_PATH)})(?:_\d+)?\b", address
    )


def reveal(text: str, values: Mapping[str, str]) -> str:
    """With these placeholders swapped back. More capitals or digits may follow one."""

    def value(found: re.Match[str]) -> str:
        known = (found[0][:end] for end in range(min(len(found[0]), 200), 0, -1) if found[0][:end] in values)
        placeholder = next(known, None)
        return found[0] if placeholder is None else values[placeholder] + found[0][len(placeholder) :]

    return PLACEHOLDER.sub(value, text)


def _credentials(address: str) -> Iterator[tuple[str, int, int, bool]]:
    """Each one's name, start and end, and whether it is secret."""
    if (user := _USER.search(address)) and not PLACEHOLDER.fullmatch(user[0]):
        yield "login", *user.span(), True
    is_signed = bool(_SIGNATURE.search(address))
    for parameter in (found for pattern in _PARAMETERS for found in pattern.finditer(address)):
        name, value = unquote(parameter["name"]), unquote(parameter["value"])
        if is_credential(name, value) or _WEB_TOKEN.fullmatch(value) or _ISSUED.fullmatch(value):
            yield name, *parameter.span("value"), True
        elif is_signed and _SIGNED.fullmatch(name.lower().replace("-", "")) and not PLACEHOLDER.match(value):
            yield name, *parameter.span("value"), False
    for token in _WEB_TOKEN.finditer(address):
        yield "jwt", *token.span(), True
    if path := _WEB_PATH.match(address):
        for token in _MARKED.finditer(address, *path.span(1)):
            yield _IN_PATH, *token.span("value"), True
        for token in _ISSUED.finditer(address, *path.span(1)):
            yield _IN_PATH, *token.span(), True
