"""Compression that cannot be made to fill the memory."""

import zlib

from .errors import Damaged


def deflate(content: bytes) -> bytes:
    return zlib.compress(content, 9 if len(content) < 2**16 else 6)  # Level 9 crawls through long, noisy grids.


def inflate(deflated: bytes, limit: int) -> bytes:
    stream = zlib.decompressobj()
    try:
        content = stream.decompress(deflated, limit + 1)
    except zlib.error as error:
        raise Damaged(f"it cannot be decompressed ({error})") from None
    if len(content) > limit:
        raise Damaged(f"it decompresses to more than {limit:,} bytes")
    if not stream.eof:
        raise Damaged("it is cut short")
    return content
