"""Ways for one response to go wrong. Each wraps the answer that it spoils, so faults combine."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import KW_ONLY, dataclass, field, replace
from fnmatch import fnmatchcase
from random import Random

from fogwalk_format.errors import InvalidValue

LOGIN_PAGE = b"<!DOCTYPE html><title>Guest network</title><h1>Sign in to use this network</h1>"


@dataclass(frozen=True)
class Reply:
    status: int
    body: AsyncIterator[bytes]
    length: int | None
    headers: list[tuple[str, str]] = field(default_factory=list)

    @classmethod
    def of(cls, status: int, content: bytes, headers: list[tuple[str, str]] | None = None) -> "Reply":
        async def body() -> AsyncIterator[bytes]:
            yield content

        return cls(status, body(), len(content), headers or [])


Answer = Callable[[], Awaitable[Reply]]


class Hangup(Exception):
    """Ends the connection. Its text, "reset" or "cut", is the request's outcome."""


@dataclass(frozen=True)
class Fault:
    """Strikes requests whose path matches a shell pattern, by chance, in each path's first N attempts."""

    _: KW_ONLY
    path: str = "*"
    chance: float = 1
    first: int | None = None

    def __post_init__(self) -> None:
        _check("chance", self.chance, 0, 1)
        _check("first", self.first or 0, 0, math.inf)

    def strikes(self, path: str, attempt: int, random: Random) -> bool:
        in_time = self.first is None or attempt <= self.first
        return in_time and matches(path, self.path) and random.random() < self.chance

    async def spoil(self, answer: Answer, random: Random) -> Reply:
        raise NotImplementedError


@dataclass(frozen=True)
class Status(Fault):
    """An error status, with Retry-After if that is given in seconds."""

    code: int = 503
    retry_after: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _check("code", self.code, 400, 599)

    async def spoil(self, answer: Answer, random: Random) -> Reply:
        headers = [] if self.retry_after is None else [("Retry-After", str(self.retry_after))]
        return Reply.of(self.code, b"A simulated error\n", [("Content-Type", "text/plain"), *headers])


@dataclass(frozen=True)
class Login(Fault):
    """A captive portal's page, sent with status 200."""

    async def spoil(self, answer: Answer, random: Random) -> Reply:
        return Reply.of(200, LOGIN_PAGE, [("Content-Type", "text/html"), ("Cache-Control", "no-store")])


@dataclass(frozen=True)
class Reset(Fault):
    """A TCP reset in place of an answer."""

    async def spoil(self, answer: Answer, random: Random) -> Reply:
        raise Hangup("reset")


@dataclass(frozen=True)
class Stall(Fault):
    """Silence before the headers or, if `at` is given, after that share of the body."""

    seconds: float = math.inf
    at: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _check("seconds", self.seconds, 0, math.inf)
        _check("at", self.at or 0, 0, 1)

    async def spoil(self, answer: Answer, random: Random) -> Reply:
        if self.at is None:
            await pause(self.seconds)
            return await answer()

        async def wait(rest: bytes) -> bytes:
            await pause(self.seconds)
            return rest

        return _interrupted(await answer(), self.at, wait)


@dataclass(frozen=True)
class Cut(Fault):
    """The connection closes after this share of the body."""

    at: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        _check("at", self.at, 0, 1)

    async def spoil(self, answer: Answer, random: Random) -> Reply:
        async def hang_up(rest: bytes) -> bytes:
            raise Hangup("cut")

        return _interrupted(await answer(), self.at, hang_up)


@dataclass(frozen=True)
class Flip(Fault):
    """A run of bytes is inverted, somewhere in the body. The length stays the same."""

    count: int = 8

    def __post_init__(self) -> None:
        super().__post_init__()
        _check("count", self.count, 1, math.inf)

    async def spoil(self, answer: Answer, random: Random) -> Reply:
        async def flip(rest: bytes) -> bytes:
            return bytes(byte ^ 0xFF for byte in rest[: self.count]) + rest[self.count :]

        return _interrupted(await answer(), random.random(), flip)


@dataclass(frozen=True)
class Drip(Fault):
    """The body comes `size` bytes at a time, with a pause before each, which defeats a read timeout."""

    size: int = 64
    seconds: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        _check("size", self.size, 1, math.inf)
        _check("seconds", self.seconds, 0, math.inf)

    async def spoil(self, answer: Answer, random: Random) -> Reply:
        reply = await answer()

        async def body() -> AsyncIterator[bytes]:
            async for piece in reply.body:
                for start in range(0, len(piece), self.size):
                    await pause(self.seconds)
                    yield piece[start : start + self.size]

        return replace(reply, body=body())


def matches(path: str, pattern: str) -> bool:
    """Whether a shell pattern fits a whole path or, unless it starts with a slash, its last parts."""
    return fnmatchcase(path, pattern) or fnmatchcase(path, f"*/{pattern}")


async def pause(seconds: float) -> None:
    """Sleep, for ever if need be. No timer is set for that, so virtual time does not leap to it."""
    await (asyncio.sleep(seconds) if math.isfinite(seconds) else asyncio.Event().wait())


def _interrupted(reply: Reply, share: float, then: Callable[[bytes], Awaitable[bytes]]) -> Reply:
    """Pass a share of the body, and put the rest of that piece through `then`."""

    async def body() -> AsyncIterator[bytes]:
        passed = 0
        async for piece in reply.body:
            length = reply.length or len(piece)  # A body of unknown length is struck in its first piece.
            split = min(int(share * length), length - 1) - passed
            if 0 <= split < len(piece):
                yield piece[:split]
                yield await then(piece[split:])
                break
            passed += len(piece)
            yield piece
        async for piece in reply.body:
            yield piece

    return replace(reply, body=body())


def _check(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InvalidValue(f"{name} must be from {low} to {high}, not {value}")
