"""Decoded files in RAM."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

from .files import Decoded, StampedFile


class Memory:
    """What is wanted stays even past the budget, or it would be asked for again at once."""

    def __init__(self, budget: int) -> None:
        self.used = 0
        self.files: OrderedDict[StampedFile[Any], Decoded] = OrderedDict()
        """The least recently wanted come first."""
        self._budget = budget
        self._wanted: set[StampedFile[Any]] = set()

    def stage(self, file: StampedFile[Any]) -> int:
        return decoded.stage if (decoded := self.files.get(file)) else 0

    def put(self, file: StampedFile[Any], decoded: Decoded) -> None:
        if file in self.files:
            self.used -= self.files[file].content.nbytes
        self.used += decoded.content.nbytes
        self.files[file] = decoded
        self.files.move_to_end(file, last=file in self._wanted)

    def want(self, files: Sequence[StampedFile[Any]]) -> None:
        self._wanted = set(files)
        for file in reversed(files):
            if file in self.files:
                self.files.move_to_end(file)

    def evict(self) -> list[StampedFile[Any]]:
        """Come down to the budget, and return what had to go."""
        evicted = []
        while self.used > self._budget and (oldest := next(iter(self.files))) not in self._wanted:
            self.used -= self.files.pop(oldest).content.nbytes
            evicted.append(oldest)
        return evicted
