"""One stay on one map, and the requests that serve it."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fogwalk_format.errors import FogwalkError
from fogwalk_format.layout import TABLE

from .edition import Edition, File


class Trouble(NamedTuple):
    error: FogwalkError
    vital: bool
    """The map cannot be played until this is over."""


@dataclass(eq=False)
class Visit:
    """The loader fills it in, and any thread may read it."""

    map_id: str | None
    """None stands for the first map of the server's table, until that is known."""
    edition: Edition | None = None
    """Replaced when the map is published anew."""
    news: deque[Trouble] = field(default_factory=deque)
    failing: dict[str, FogwalkError] = field(default_factory=dict)
    """By path."""
    early: dict[str, bytes] = field(default_factory=dict)
    """By path: what came before its stamp did, and has yet to be checked."""
    checked_at: float = -math.inf
    """When the server last gave the manifest."""
    in_doubt: bool = False
    """The manifest may be out of date."""


class Request(NamedTuple):
    visit: Visit
    path: str
    size: int
    """In bytes; a guess if there is no `file`."""
    file: File[Any] | None = None
    """None for the table, the manifest, and whatever is asked for before its stamp is known."""
    on_screen: bool = False

    @property
    def address(self) -> str:
        """The path under the server's `map/`."""
        return self.path if self.path == TABLE else f"{self.visit.map_id}/{self.path}"
