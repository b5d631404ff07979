"""When a file that failed may be asked for again.

A file's first few tries follow quickly. After those it is stuck, and stuck files take turns, so that a host
that fails everything gets two requests a second. When one of them comes through, all may go at once.
After a long run of failures every file counts as stuck, however many there are.
"""

import random
from collections.abc import Container, Iterable
from dataclasses import dataclass

from fogwalk_format.errors import FogwalkError, NotFound, Refused, Unavailable

FIRST_DELAY = 0.15  # seconds; doubles with each failure
MAX_DELAY = 3.5  # which leaves time to fetch the file within five seconds of the trouble's end
MAX_LONG_DELAY = 120  # when a host asks for a pause, or lacks one file and serves the rest
QUICK_TRIES = 3
OUTAGE_FAILURES = 24
TURN_SECONDS = 0.5
PATIENT_TRIES = 5
PATIENT_SECONDS = 15
STUCK_SECONDS = 2.5
MANY_FILES = 4


@dataclass
class _Record:
    since: float
    tries: int = 0
    failed_at: float = 0
    until: float = 0
    forbidden_until: float = 0
    """As the host asked."""


_CLEAN = _Record(0)


class Retries:
    def __init__(self, seed: int | None = None) -> None:
        self._random = random.Random(seed)
        self._records: dict[str, _Record] = {}
        self._paused_until = self._next_turn = 0.0
        self._failures_in_a_row = 0

    @property
    def keys(self) -> frozenset[str]:
        return frozenset(self._records)

    def tries(self, key: str) -> int:
        return record.tries if (record := self._records.get(key)) else 0

    def is_stuck(self, key: str) -> bool:
        return self.tries(key) >= QUICK_TRIES or self._failures_in_a_row >= OUTAGE_FAILURES

    def due(self, key: str) -> float:
        record = self._records.get(key, _CLEAN)
        turn = self._next_turn if self.is_stuck(key) else 0
        return max(record.until, record.forbidden_until, turn, self._paused_until)

    def take_turn(self, stuck: Iterable[str], now: float) -> str:
        """Choose the one that has waited longest."""
        self._next_turn = now + TURN_SECONDS
        return min(stuck, key=lambda key: self._records.get(key, _CLEAN).failed_at)

    def succeeded(self, key: str) -> None:
        if self.is_stuck(key):
            for record in self._records.values():
                record.tries, record.until = min(record.tries, QUICK_TRIES - 1), 0
        self._records.pop(key, None)
        self._failures_in_a_row = 0

    def failed(self, key: str, error: FogwalkError, started: float, now: float, *, is_listed: bool) -> bool:
        """Return whether the trouble has lasted long enough to tell the player.

        A file `is_listed` if a manifest says that it should be there.
        """
        is_first, is_missing = key not in self._records, is_listed and isinstance(error, NotFound)
        record = self._records.setdefault(key, _Record(started))
        record.tries += PATIENT_TRIES if isinstance(error, Refused) else 1
        self._failures_in_a_row += 1
        is_lost = is_missing and len(self._records) == 1
        delay = min(FIRST_DELAY * 2 ** min(record.tries - 1, 16), MAX_DELAY)
        if is_lost:  # It may still be on its way to the host, but that grows less likely.
            delay = min(max(delay, (now - record.since) / 2), MAX_LONG_DELAY)
        record.failed_at = now
        record.until = now + delay * self._random.uniform(0.5, 1)  # So that clients do not come back in step.
        if isinstance(error, Unavailable):
            record.forbidden_until = now + min(error.retry_after, MAX_LONG_DELAY)
            if error.overloaded:
                self._paused_until = max(self._paused_until, record.forbidden_until)
        if is_missing and is_first:  # The map may have been published anew without it.
            return False
        takes_turns = self.is_stuck(key) and len(self._records) >= MANY_FILES  # Its tries would take long to add up.
        patience = STUCK_SECONDS if takes_turns else PATIENT_SECONDS
        return record.tries >= PATIENT_TRIES or now - record.since >= patience

    def hurry(self, key: str) -> None:
        """Someone waits for this file, so cut short the long delay of one that seems lost."""
        if record := self._records.get(key):
            record.until = min(record.until, record.failed_at + MAX_DELAY)

    def forget(self) -> None:
        """The files of another map, or of another version, start with a clean record."""
        self._records.clear()
        self._failures_in_a_row = 0

    def keep(self, keys: Container[str]) -> None:
        """Forget the failures of all other files."""
        self._records = {key: record for key, record in self._records.items() if key in keys}
