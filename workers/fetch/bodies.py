"""Unpacking a compressed body without trusting its size."""

import re
import zlib

from workers.page import FetchFailed, too_large

GZIP_MAGIC = b"\x1f\x8b"

_NEXT_MEMBER = re.compile(b"\0*(?=" + GZIP_MAGIC + b")")
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_RAW_DEFLATE = -zlib.MAX_WBITS
_STEP = 16 * 1024  # zlib copies the input that is left after each member, so it is given little at a time


class CutShort(Exception):
    """The compressed data is incomplete or damaged."""


def inflate(url: str, body: bytes, encoding: str, limit: int) -> bytes:
    """Undo a Content-Encoding, making no more than `limit` bytes."""
    for name in reversed(encoding.lower().replace(",", " ").split()):
        if name in ("br", "zstd", "compress"):
            raise FetchFailed(url, f"it came in the {name} encoding, which was not asked for")
        if name in ("gzip", "x-gzip", "deflate"):
            # Some servers send deflate without its zlib wrapper (RFC 9110, 8.4.1.2).
            raw = name == "deflate" and not _has_wrapper(body)
            try:
                body = _unpack(body, _RAW_DEFLATE if raw else _GZIP_OR_ZLIB, limit + 1)
            except zlib.error as error:
                raise CutShort from error
        if len(body) > limit:
            raise too_large(url, limit)
    return body


def _has_wrapper(body: bytes) -> bool:
    header = int.from_bytes(body[:2])
    return body.startswith(GZIP_MAGIC) or (header & 0x0F00 == 0x0800 and header % 31 == 0)


def _unpack(body: bytes, window: int, most: int) -> bytes:
    """A gzip body can be several members in a row. Other bytes after the end are ignored, as by browsers."""
    unpacked, position = bytearray(), 0
    inflater = zlib.decompressobj(window)
    while len(unpacked) < most:
        if inflater.eof:
            member = _NEXT_MEMBER.match(body, position - len(inflater.unused_data))
            if member is None:
                break
            inflater, position = zlib.decompressobj(window), member.end()
        if not (step := body[position : position + _STEP]):
            raise CutShort
        position += len(step)
        unpacked += inflater.decompress(step, most - len(unpacked))
    return bytes(unpacked)
