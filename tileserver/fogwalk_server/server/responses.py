"""A stored file as an HTTP response: validators, caching, compression and ranges."""

import re
from email.utils import formatdate
from http import HTTPStatus

from aiohttp import HttpVersion11, hdrs, web
from multidict import CIMultiDict

from .store import Stored

CONTENT_TYPES = {"jpg": "image/jpeg", "png": "image/png", "json": "application/json", "bin": "application/octet-stream"}
FOR_EVER = "max-age=31536000, immutable"
REVALIDATE = "no-cache"
NEVER = "no-store"

_RANGE = re.compile(r"bytes=(?:([0-9]{1,999})-([0-9]{0,999})|-([0-9]{1,999}))")


class _Reusable(web.Response):
    """A plain 200 whose head is laid out once and sent many times. That halves the cost of a request."""

    keep_alive = True

    def __init__(self, content: bytes, headers: CIMultiDict[str]) -> None:
        super().__init__(body=content)
        lines = {**headers, "Content-Length": len(content), "Date": formatdate(usegmt=True)}
        head = "".join(f"{name}: {value}\r\n" for name, value in lines.items())
        self._parts = f"HTTP/1.1 200 OK\r\n{head}\r\n".encode(), content

    async def prepare(self, request: web.BaseRequest) -> None:
        if (transport := request.transport) is None or transport.is_closing():
            raise ConnectionResetError
        transport.writelines(self._parts)
        if transport.get_write_buffer_size():
            await request.writer.drain()

    async def write_eof(self, data: bytes = b"") -> None:
        pass


class Responder:
    """A `private` one sits behind someone's authentication, so no shared cache or other origin may have its files."""

    def __init__(self, *, private: bool, direct: bool) -> None:
        self._direct = direct
        self._scope = "private, " if private else "public, "
        self.cors = {} if private else {"Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": "*"}

    def file(self, request: web.BaseRequest, path: str, stored: Stored, version: str | None) -> web.Response:
        caching = REVALIDATE if version is None else FOR_EVER if version == stored.hash else NEVER
        if not (self._direct and stored.zipped is None and _is_plain(request)):
            return self._negotiate(request, path, stored, caching)
        if caching not in stored.responses:
            stored.responses[caching] = _Reusable(
                stored.content, self._negotiate(request, path, stored, caching).headers
            )
        return stored.responses[caching]

    def _negotiate(self, request: web.BaseRequest, path: str, stored: Stored, caching: str) -> web.Response:
        asked, content, tag = request.headers, stored.content, f'"{stored.hash}"'
        headers = self._common_headers(path.rpartition(".")[2], caching)
        if stored.zipped and hdrs.RANGE not in asked and _accepts_gzip(asked.get(hdrs.ACCEPT_ENCODING, "")):
            content, tag, headers[hdrs.CONTENT_ENCODING] = stored.zipped, f'"{stored.hash}-gzip"', "gzip"
        headers[hdrs.ETAG] = tag

        if (known := asked.get(hdrs.IF_NONE_MATCH)) and (tag in known or known == "*"):
            return web.Response(status=304, headers=headers)
        if (required := asked.get(hdrs.IF_MATCH)) and tag not in required and required != "*":
            return self.error(412)
        # A range that is malformed, or is several, may be ignored.
        if (
            hdrs.RANGE in asked
            and asked.get(hdrs.IF_RANGE, tag) == tag
            and (wanted := _RANGE.fullmatch(asked[hdrs.RANGE]))
        ):
            first, last, suffix = wanted.groups()
            part = (
                range(len(content))[max(len(content) - int(suffix), 0) :]
                if suffix
                else range(len(content))[int(first) : int(last or len(content)) + 1]
            )
            if not part:
                return self.error(416, {"Content-Range": f"bytes */{len(content)}"})
            headers[hdrs.CONTENT_RANGE] = f"bytes {part[0]}-{part[-1]}/{len(content)}"
            return web.Response(status=206, body=content[part.start : part.stop], headers=headers)
        return web.Response(body=content, headers=headers)

    def text(
        self, text: str, kind: str = "text/plain", status: int = 200, headers: dict[str, str] | None = None
    ) -> web.Response:
        common = {"Cache-Control": NEVER, "X-Content-Type-Options": "nosniff"}
        return web.Response(text=text, content_type=kind, status=status, headers=common | (headers or {}))

    def error(self, status: int, headers: dict[str, str] | None = None) -> web.Response:
        return self.text(f"{status} {HTTPStatus(status).phrase}\n", status=status, headers=self.cors | (headers or {}))

    def _common_headers(self, ending: str, caching: str) -> CIMultiDict[str]:
        return CIMultiDict(
            {
                "Content-Type": CONTENT_TYPES[ending],
                "Cache-Control": caching if caching == NEVER else self._scope + caching,
                "Accept-Ranges": "bytes",
                **({"Vary": "Accept-Encoding"} if ending == "json" else {}),
                **self.cors,
            }
        )


def _is_plain(request: web.BaseRequest) -> bool:
    asked = request.headers
    is_conditional = hdrs.IF_NONE_MATCH in asked or hdrs.RANGE in asked or hdrs.IF_MATCH in asked
    return request.method == "GET" and request.keep_alive and request.version == HttpVersion11 and not is_conditional


def _accepts_gzip(header: str) -> bool:
    return re.search(r"(?i)\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))", header) is not None
