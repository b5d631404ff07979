"""Where an HTTP/1 message starts and ends. Its bytes are kept as they came, which no HTTP library would do."""

import asyncio
import math
import re
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus

from .faults import Hangup, Reply

MAX_HEAD = 256 * 2**10  # bytes, for a start line with its headers, or for trailers
REQUEST_LINE = re.compile(rb"(?P<method>\S+) (?P<target>\S+) (?P<version>HTTP/1\.[01])\r?\n")
STATUS_LINE = re.compile(rb"(?P<version>HTTP/1\.[01]) (?P<status>[1-9][0-9][0-9])(?: .*|\r)?\n")

_CHUNK_LINE = re.compile(rb"([0-9a-fA-F]{1,16})[ \t]*(?:;.*|\r)?\n")
_BLANK = b"\r\n", b"\n"


class Malformed(Exception):
    """What came is not HTTP/1. The text never quotes it, since it may hold a secret."""


@dataclass
class Head:
    start: re.Match[bytes]
    lines: list[bytes]
    """The headers and the blank line after them, each with its line break."""

    @classmethod
    async def read(cls, reader: asyncio.StreamReader, start_line: re.Pattern[bytes]) -> "Head":
        """Raises EOFError if the connection closes first."""
        while (line := await _read_line(reader)) in _BLANK:
            pass
        if not (start := start_line.fullmatch(line)):
            raise Malformed("its first line is not HTTP/1")
        head = cls(start, await _read_fields(reader, MAX_HEAD - len(line)))
        lengths = set(head.words(b"content-length"))
        if len(lengths) > 1 or not all(length.isdigit() and len(length) < 20 for length in lengths):
            raise Malformed("its Content-Length is not one number")
        return head

    def __bytes__(self) -> bytes:
        return self.start[0] + b"".join(self.lines)

    def words(self, name: bytes) -> list[bytes]:
        """A header's comma-separated values, in lower case."""
        fields = (line.lower().partition(b":") for line in self.lines)
        return [word.strip() for key, _, value in fields if key == name for word in value.split(b",")]

    def change(self, name: bytes, change: Callable[[bytes], bytes]) -> None:
        """Change a header's value, and nothing round it."""
        for index, line in enumerate(self.lines):
            key, _, value = line.partition(b":")
            if key.lower() == name:
                self.lines[index] = key + b":" + value.replace(value.strip(), change(value.strip()), 1)

    @property
    def keeps_alive(self) -> bool:
        options = self.words(b"connection")
        return b"close" not in options and (self.start["version"] == b"HTTP/1.1" or b"keep-alive" in options)

    @property
    def is_chunked(self) -> bool:
        return self.words(b"transfer-encoding")[-1:] == [b"chunked"]

    @property
    def length(self) -> int | None:
        lengths = self.words(b"content-length")
        return int(lengths[0]) if lengths and not self.words(b"transfer-encoding") else None


class Chunks:
    """A chunked body. The lines between its chunks go straight to `write`, as each is reached."""

    def __init__(self, reader: asyncio.StreamReader, write: Callable[[bytes], object]) -> None:
        self._reader, self._write = reader, write
        self.ending = b""
        """The last line and any trailers, which are left for the caller to write."""

    async def pieces(self) -> AsyncIterator[bytes]:
        with suppress(Malformed, EOFError, OSError):
            while found := _CHUNK_LINE.fullmatch(await _read_line(self._reader)):
                if not (size := int(found[1], 16)):
                    self.ending = found[0] + b"".join(await _read_fields(self._reader, MAX_HEAD))
                    return
                self._write(found[0])
                async for piece in read_pieces(self._reader, size):
                    yield piece
                self._write(await _read_line(self._reader))
        raise Hangup("cut")


async def read_pieces(reader: asyncio.StreamReader, length: int | None) -> AsyncIterator[bytes]:
    """So many bytes or, with no length, all until the connection closes."""
    left = math.inf if length is None else length
    try:
        while left and (piece := await reader.read(int(min(left, MAX_HEAD)))):
            left -= len(piece)
            yield piece
    except OSError:
        raise Hangup("cut") from None
    if 0 < left < math.inf:
        raise Hangup("cut")


def head_of(reply: Reply, *, closing: bool) -> bytes:
    """For a reply that no server gave."""
    reason = next((status.phrase for status in HTTPStatus if status == reply.status), "Error")
    headers = [*reply.headers, ("Content-Length", reply.length), ("Connection", "close" if closing else "keep-alive")]
    lines = [f"HTTP/1.1 {reply.status} {reason}", *(f"{name}: {value}" for name, value in headers)]
    return "\r\n".join(lines).encode() + b"\r\n\r\n"


async def _read_fields(reader: asyncio.StreamReader, room: int) -> list[bytes]:
    lines: list[bytes] = []
    while not lines or lines[-1] not in _BLANK:
        lines.append(await _read_line(reader))
        room -= len(lines[-1])
        if room < 0:
            raise Malformed(f"its headers are longer than {MAX_HEAD // 2**10} KiB")
    return lines


async def _read_line(reader: asyncio.StreamReader) -> bytes:
    try:
        return await reader.readuntil(b"\n")
    except asyncio.LimitOverrunError:
        raise Malformed(f"it has a line longer than {MAX_HEAD // 2**10} KiB") from None
