"""Decoded files in RAM."""

from collections.abc import Iterable
from typing import Any

from fogwalk_format.records import Stamp

Name = tuple[str, Stamp]
"""A file's path within its map, and its stamp. Equal names mean equal content, whatever the map."""


class Memory:
    """Only the loader writes to it; any thread may `get`."""

    def __init__(self, budget: int) -> None:
        self.used = 0
        self._budget = budget
        self._content: dict[Name, Any] = {}
        self._sizes: dict[Name, int] = {}  # Least recently wanted first.

    def get(self, name: Name) -> Any:
        return self._content.get(name)

    def put(self, name: Name, content: Any) -> None:
        size = getattr(content, "nbytes", name[1].size)
        self.used += size - self._sizes.get(name, 0)
        self._content[name], self._sizes[name] = content, size

    def keep(self, wanted: Iterable[Name]) -> None:
        """Evict down to the budget, sparing these: or they would be asked for again at once."""
        spared = [name for name in wanted if name in self._sizes]
        for name in reversed(spared):
            self._sizes[name] = self._sizes.pop(name)
        while self.used > self._budget and len(self._sizes) > len(spared):
            oldest = next(iter(self._sizes))
            self.used -= self._sizes.pop(oldest)
            del self._content[oldest]
