"""One stay on one map.

FINDING --table--> OPENING --manifest--> CURRENT <--manifest-- DOUBTED
                      |                     |                   ^   ^
                      |                     '--a file is wrong--'   |
                      '---no answer, but a manifest is cached-------'
"""

import math
from enum import Enum, auto
from typing import NamedTuple

from .files import File, StampedFile, TableFile
from .map_files import MapFiles


class State(Enum):
    FINDING = auto()
    """The map is the first of the host's table, which has yet to come."""
    OPENING = auto()
    CURRENT = auto()
    DOUBTED = auto()
    """The manifest may be out of date."""


class Visit:
    def __init__(self, map_id: str | None) -> None:
        self.state = State.OPENING if map_id else State.FINDING
        self.map_id = map_id or ""
        self.files: MapFiles | None = None
        """Replaced when the map is published anew."""
        self.checked_at = -math.inf
        """When the host last gave the manifest."""
        self.outdated_at = -math.inf
        """When the game last said that there may be a newer one."""
        self.may_be_cached = False
        """If so, nothing is asked for by guess."""
        self.guessed: set[str] = set()
        """Each path is guessed at only once."""

    def found(self, map_id: str) -> None:
        self.state, self.map_id = State.OPENING, map_id

    def checked(self, now: float) -> None:
        self.state, self.checked_at = State.CURRENT, now

    def doubt(self) -> None:
        if self.files:
            self.state = State.DOUBTED


class Want(NamedTuple):
    """A file that should be at hand, as far as one of its stages."""

    visit: Visit
    file: File
    stage: int = 1
    on_screen: bool = False

    @property
    def address(self) -> str:
        """The path under the host's `map/`."""
        return self.file.path if isinstance(self.file, TableFile) else f"{self.visit.map_id}/{self.file.path}"

    @property
    def stop(self) -> int:
        """How many of the file's bytes that takes."""
        return self.file.size_at(self.stage) if isinstance(self.file, StampedFile) else self.file.size
