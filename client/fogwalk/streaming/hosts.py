"""Where published files come from: a server, or a res folder."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from os import PathLike, fspath
from pathlib import Path
from typing import NamedTuple, Protocol

from fogwalk_format.errors import InvalidValue, NotFound, Refused, Unavailable, expect
from fogwalk_format.files import patiently
from fogwalk_format.records import MAX_FILE_BYTES

Source = str | PathLike[str]
"""A server's URL, or a res folder."""


class Body(NamedTuple):
    is_range: bool
    """A host may ignore the range that it was asked for, and give the whole file."""
    pieces: AsyncIterator[bytes]


class Host(Protocol):
    """Its `str` names it in messages and in saves."""

    def get(self, address: str, version: str | None, span: range | None) -> AbstractAsyncContextManager[Body]:
        """Ask for a file under `map/`, or for a span of its bytes."""


def is_url(source: Source) -> bool:
    return isinstance(source, str) and "://" in source


def name_of(source: Source) -> str:
    """A source in one spelling, and without any password."""
    expect("a source", source, str, PathLike)
    if is_url(source):
        from fogwalk_format.urls import public_name

        return public_name(fspath(source))
    if not Path(source, "map").is_dir():
        from fogwalk_format.urls import without_secrets

        shown = without_secrets(fspath(source))
        problem = "has no map folder" if Path(source).exists() else "does not exist, and has no http:// before it"
        raise InvalidValue(
            f"{shown} {problem}; name the folder that holds map/, which `fogwalk build` makes from your art, "
            "or a URL such as http://127.0.0.1:8000"
        )
    return str(Path(source).resolve())


def connect(source: Source, headers: Mapping[str, str]) -> AbstractAsyncContextManager[Host]:
    name = name_of(source)
    if not is_url(source):
        return nullcontext(FolderHost(Path(name)))
    from .http import HttpHost  # A game that plays from a folder need not load aiohttp.

    return HttpHost(fspath(source), headers)


def unreachable(host: Host, cause: str) -> Unavailable:
    return Unavailable(f"cannot reach {host} ({cause}); check the address, and that the server is running")


class FolderHost:
    def __init__(self, res: Path) -> None:
        self._res = res

    def __str__(self) -> str:
        return str(self._res)

    @asynccontextmanager
    async def get(self, address: str, version: str | None, span: range | None) -> AsyncIterator[Body]:
        content = await asyncio.to_thread(self._read, address)

        async def pieces() -> AsyncIterator[bytes]:
            yield content

        yield Body(False, pieces())

    def _read(self, address: str) -> bytes:
        try:
            with patiently(lambda: (self._res / "map" / address).open("rb")) as file:
                return file.read(MAX_FILE_BYTES + 1)
        except (FileNotFoundError, NotADirectoryError):
            raise NotFound(f"{self} has no map/{address}") from None
        except OSError as error:
            raise Refused(f"cannot read map/{address} in {self}: {error.strerror}") from None
