"""Unpacking a compressed body without trusting its size."""

import gzip
import io
import zlib

from workers.web.page import FetchFailed, too_large

GZIP_MAGIC = b"\x1f\x8b"


class CutShort(Exception):
    """The compressed data is incomplete or damaged."""


def inflate(url: str, body: bytes, encoding: str, limit: int) -> bytes:
    """Undo a Content-Encoding, making no more than `limit` bytes."""
    for name in reversed(encoding.lower().replace(",", " ").split()):
        try:
            if name in ("gzip", "x-gzip"):
                body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limit + 1)
            elif name == "deflate":
                inflater = zlib.decompressobj()
                body = inflater.decompress(body, limit + 1)
                if not inflater.eof and len(body) <= limit:
                    raise CutShort
            elif name in ("br", "zstd", "compress"):
                raise FetchFailed(url, f"it came in the {name} encoding, which was not asked for")
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise CutShort from error
        if len(body) > limit:
            raise too_large(url, limit)
    return body
