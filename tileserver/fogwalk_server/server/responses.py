"""A stored file as an HTTP response: validators, caching, compression and ranges."""

import re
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
FOR_EVER = "max-age=31536000, immutable"
REVALIDATE = "no-cache"
NEVER = "no-store"

_RANGE = re.compile(r"bytes=(?:([0-9]{1,999})-([0-9]{0,999})|-([0-9]{1,999}))")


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
        if (wanted := asked.get(hdrs.RANGE)) and asked.get(hdrs.IF_RANGE, tag) == tag:
            return self._part(content, headers, wanted)
        return web.Response(body=content, headers=headers)

    def _part(self, content: bytes, headers: CIMultiDict[str], wanted: str) -> web.Response:
        length = len(content)
        if not (match := _RANGE.fullmatch(wanted)):  # A range that is malformed, or is several, may be ignored.
            return web.Response(body=content, headers=headers)
        first, last, suffix = match.groups()
        start = max(length - int(suffix), 0) if suffix else int(first)
        stop = min(int(last) + 1, length) if last else length
        if start >= stop:
            return self.error(416, {hdrs.CONTENT_RANGE: f"bytes */{length}"})
        response = web.Response(status=206, body=content[start:stop], headers=headers)
        response.headers[hdrs.CONTENT_RANGE] = f"bytes {start}-{stop - 1}/{length}"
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


def _accepts_gzip(header: str) -> bool:
    return re.search(r"(?i)\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))", header) is not None
