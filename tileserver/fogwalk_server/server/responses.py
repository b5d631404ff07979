"""A stored file as an HTTP response: validators, caching, compression and ranges."""

import re
from functools import lru_cache
from http import HTTPStatus

from aiohttp import hdrs, web
from multidict import CIMultiDict

from .store import Stored

CONTENT_TYPES = {
    "jpg": "image/jpeg",
    "webp": "image/webp",
    "png": "image/png",
    "json": "application/json",
    "bin": "application/octet-stream",
}
# Without no-transform, a CDN may recompress a picture, which then fails its hash.
FOR_EVER = "max-age=31536000, immutable, no-transform"
REVALIDATE = "no-cache, no-transform"
NEVER = "no-store, no-transform"
MAX_RANGE_LENGTH = 400  # characters; a longer Range header is ignored

_RANGE = re.compile(r"bytes=(?:([0-9]+)-([0-9]*)|-([0-9]+))")


class Responder:
    """A `private` one sits behind someone's authentication, so no shared cache or other origin may have its files."""

    def __init__(self, *, private: bool) -> None:
        self._scope = "private, " if private else "public, "
        self.cors = {} if private else {"Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": "*"}

    def file(self, request: web.BaseRequest, path: str, stored: Stored, version: str | None) -> web.Response:
        caching = REVALIDATE if version is None else FOR_EVER if version == stored.hash else NEVER
        if caching not in stored.headers:
            stored.headers[caching] = self._headers(path, stored, caching)
        asked, content, headers = request.headers, stored.content, stored.headers[caching]
        if stored.zipped and hdrs.RANGE not in asked and _accepts_gzip(asked.get(hdrs.ACCEPT_ENCODING, "")):
            content, headers = stored.zipped, headers.copy()
            headers.update({hdrs.ETAG: f'"{stored.hash}-gzip"', hdrs.CONTENT_ENCODING: "gzip"})
        tag = headers[hdrs.ETAG]

        if (known := asked.get(hdrs.IF_NONE_MATCH)) and (tag in known or known == "*"):
            return web.Response(status=304, headers=headers)
        if (required := asked.get(hdrs.IF_MATCH)) and tag not in required and required != "*":
            return self.error(412)
        wanted = asked.get(hdrs.RANGE, "")
        if not 0 < len(wanted) <= MAX_RANGE_LENGTH or asked.get(hdrs.IF_RANGE, tag) != tag:
            return web.Response(body=content, headers=headers)
        status, part, content_range = _read_range(wanted, len(content))
        if status == 416:
            return self.error(status, {hdrs.CONTENT_RANGE: content_range})
        response = web.Response(status=status, body=content[part], headers=headers)
        if content_range:
            response.headers[hdrs.CONTENT_RANGE] = content_range
        return response

    def text(
        self, text: str, kind: str = "text/plain", status: int = 200, headers: dict[str, str] | None = None
    ) -> web.Response:
        common = {"Cache-Control": NEVER, "X-Content-Type-Options": "nosniff"}
        return web.Response(text=text, content_type=kind, status=status, headers=common | (headers or {}))

    def error(self, status: int, headers: dict[str, str] | None = None) -> web.Response:
        return self.text(f"{status} {HTTPStatus(status).phrase}\n", status=status, headers=self.cors | (headers or {}))

    def _headers(self, path: str, stored: Stored, caching: str) -> CIMultiDict[str]:
        ending = path.rpartition(".")[2]
        headers = CIMultiDict(self.cors)
        headers[hdrs.CONTENT_TYPE] = CONTENT_TYPES[ending]
        headers[hdrs.CACHE_CONTROL] = caching if caching == NEVER else self._scope + caching
        headers[hdrs.ETAG] = f'"{stored.hash}"'
        headers[hdrs.ACCEPT_RANGES] = "bytes"
        if ending == "json":
            headers[hdrs.VARY] = "Accept-Encoding"
        return headers


@lru_cache(2**14)  # All clients ask for the same few ranges of a chunk.
def _read_range(wanted: str, length: int) -> tuple[int, slice, str]:
    """The status, the bytes to send, and any Content-Range."""
    if not (match := _RANGE.fullmatch(wanted)):  # A range that is malformed, or is several, may be ignored.
        return 200, slice(length), ""
    first, last, suffix = match.groups()
    start = max(length - int(suffix), 0) if suffix else int(first)
    stop = min(int(last) + 1, length) if last else length
    if start >= stop:
        return 416, slice(0), f"bytes */{length}"
    return 206, slice(start, stop), f"bytes {start}-{stop - 1}/{length}"


def _accepts_gzip(header: str) -> bool:
    return re.search(r"(?i)\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))", header) is not None
