"""Fixtures that pytest finds by itself. Nothing heavy is imported until a test asks for one."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from .testing import Proxy, TileServer


@pytest.fixture
def tile_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator["TileServer"]:
    """A tile server on loopback behind a link that the test controls. Give it maps with `add_map`."""
    from .testing import TileServer

    with TileServer(tmp_path_factory.mktemp("res")) as server:
        yield server


@pytest.fixture
def link_proxy() -> Iterator[Callable[[str], "Proxy"]]:
    """Call it with any HTTP server's URL, to get a proxy with a link that the test controls."""
    from .testing import Proxy

    with ExitStack() as stack:
        yield lambda url: stack.enter_context(Proxy(url))
