"""What is secret in headers, cookies and addresses, and taking it out of a reply's body."""

import base64
import io
import os
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from urllib.parse import unquote

from workboard.redaction.secrets import Redactor, Secret
from workboard.redaction.tokens import Tokens, is_credential, is_ordinary, looks_random, placeholder_for

# These say who is asking for what, and prove nothing.
_PLAIN_HEADERS = re.compile(r"accept(?:-.+)?|content-.+|user-agent|referer|origin|host|from", re.IGNORECASE)
_SECRET_WORDS = re.compile(r"token|key|secret|sess|auth|pass|login|sid\b|srf|jwt|remember", re.IGNORECASE)
_MEMBER = re.compile(r'"([\w-]+)\\*":\s*\\*"([^"\\]+)')
_WORD = re.compile(r"[A-Za-z0-9._~+/-]+=*")


def header_secrets(headers: Mapping[str, str]) -> Iterator[Secret]:
    for name, value in headers.items():
        if name.lower() == "cookie":
            pairs = (pair.strip().partition("=") for pair in value.split(";"))
            yield from named_secrets("cookie", ((cookie, text) for cookie, _, text in pairs))
        elif name.lower().endswith("authorization"):
            scheme, _, proof = value.strip().rpartition(" ")
            yield Secret(name, proof, placeholder_for(f"header {name}"))
            with suppress(ValueError):
                if scheme.lower() == "basic":
                    yield from _login_secrets("header", base64.b64decode(proof).decode())
        elif _PLAIN_HEADERS.fullmatch(name):
            yield from address_secrets("header", [value])
        else:
            yield from named_secrets("header", [(name, value.strip())])


def named_secrets(kind: str, pairs: Iterable[tuple[str, str]]) -> Iterator[Secret]:
    """Of cookies, headers or stored items. `lang=en` is no secret, and must not blank that word."""
    seen: Counter[str] = Counter()
    for name, value in pairs:
        whole = unquote(value).strip('"')
        parts = [word for word in _WORD.findall(whole) if looks_random(word)]
        if whole[:1] in ("{", "["):
            # An application's state, whose ids are data.
            parts = [text for key, text in _MEMBER.findall(whole) if is_credential(key, text)]
        elif parts or is_credential(name, whole) or _may_be_credential(name, whole):
            parts.insert(0, whole)
        for part in dict.fromkeys(parts):
            seen[name] += 1
            yield Secret(name, part, placeholder_for(f"{kind} {name}", seen[name]))


def _may_be_credential(name: str, value: str) -> bool:
    """Unlike `author=Jane Austen` or `keywords=garden-furniture`."""
    is_words = not any(map(str.isdigit, value)) and not name.lower().endswith("key")
    return bool(_SECRET_WORDS.search(name)) and not (is_words or is_ordinary(value))


def address_secrets(kind: str, addresses: Iterable[str]) -> Iterator[Secret]:
    """Of the address of a proxy or a service."""
    tokens = Tokens()
    for address in addresses:
        tokens.hide(address)
    for token in tokens.found:
        if token.name == "login":
            yield from _login_secrets(kind, unquote(token.value))
        else:
            yield Secret.of(token)


def proxy_secrets(proxy: str | None = None) -> Iterator[Secret]:
    named = [value for name, value in os.environ.items() if name.lower().endswith("_proxy")]
    return address_secrets(
        "proxy", (url if "://" in url else f"http://{url}" for url in filter(None, [proxy, *named]))
    )


def _login_secrets(kind: str, login: str) -> Iterator[Secret]:
    user, _, password = login.partition(":")
    basic = base64.b64encode(f"{user}:{password}".encode(errors="replace")).decode()
    yield Secret("basic", basic, placeholder_for(f"{kind} login"))
    if password:
        yield Secret("login", login, placeholder_for(f"{kind} user and password"))
    yield Secret("password", password or user, placeholder_for(f"{kind} password"))


def redact_body(body: bytes, redactor: Redactor, limit: int) -> bytes:
    """A file stays readable. What unpacks to more than `limit` bytes is left for its reader to refuse."""
    if not redactor:
        return body
    if body.startswith(b"PK\x03\x04"):
        return _redact_zip(body, redactor, limit)
    if body.startswith((b"\xff\xfe", b"\xfe\xff")):
        text = body.decode("utf-16", errors="replace")
        return body if (hidden := redactor.text(text)) == text else hidden.encode("utf-16")
    if body.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            plain = (unpacker := zlib.decompressobj(wbits=31)).decompress(body, limit)
            if unpacker.eof and (redacted := redactor.body(plain)) != plain:
                return zlib.compress(redacted, wbits=31)
        return body
    # These formats find their parts by offset.
    return redactor.body(body, keep_length=body.startswith((b"%PDF", b"\xd0\xcf\x11\xe0")))


def _redact_zip(body: bytes, redactor: Redactor, limit: int) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            entries = archive.infolist()
            # Other methods unpack without a bound.
            is_plain = all(
                each.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in entries
            )
            if not is_plain or sum(each.file_size for each in entries) > limit:
                return body
            parts = {each.filename: archive.open(each).read(each.file_size) for each in entries}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        return body
    redacted = {name: redactor.body(part) for name, part in parts.items()}
    if redacted == parts:
        return body
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, part in redacted.items():
            archive.writestr(zipfile.ZipInfo(name), part, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
