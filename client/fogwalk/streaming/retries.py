"""When a file that failed may be asked for again."""

import random
from dataclasses import dataclass

from fogwalk_format.errors import FogwalkError, Refused, Unavailable

FIRST_DELAY = 0.15  # seconds; doubles with each failure
MAX_DELAY = 4  # while the server is unavailable, which should heal soon
MAX_LASTING_DELAY = 120  # when it refuses a file, sends a broken one, or asks for a pause
PATIENT_TRIES = 5
PATIENT_SECONDS = 15
OUTAGE_FILES = 8  # When so many fail with no success between, the fault is not theirs.
OUTAGE_PAUSE = 1


@dataclass
class _Trouble:
    since: float
    tries: int = 0
    until: float = 0


class Retries:
    def __init__(self, seed: int | None = None) -> None:
        self._random = random.Random(seed)
        self._troubles: dict[str, _Trouble] = {}
        self._failed_in_a_row: set[str] = set()
        self._paused_until = 0.0

    def tries(self, key: str) -> int:
        return trouble.tries if (trouble := self._troubles.get(key)) else 0

    def due(self, key: str) -> float:
        trouble = self._troubles.get(key)
        return max(trouble.until, self._paused_until) if trouble else self._paused_until

    def succeeded(self, key: str) -> None:
        self._troubles.pop(key, None)
        self._failed_in_a_row.clear()

    def failed(self, key: str, error: FogwalkError, started: float, now: float) -> bool:
        """Return whether the trouble has lasted long enough to tell the player."""
        trouble = self._troubles.setdefault(key, _Trouble(started))
        trouble.tries += PATIENT_TRIES if isinstance(error, Refused) else 1
        longest = MAX_DELAY if isinstance(error, Unavailable) else MAX_LASTING_DELAY
        trouble.until = now + self._jittered(min(FIRST_DELAY * 2 ** min(trouble.tries - 1, 16), longest))
        if isinstance(error, Unavailable):
            asked = now + min(error.retry_after, MAX_LASTING_DELAY)
            trouble.until = max(trouble.until, asked)
            self._failed_in_a_row.add(key)
            if error.overloaded:
                self._paused_until = max(self._paused_until, asked)
            if len(self._failed_in_a_row) >= OUTAGE_FILES:
                self._paused_until = max(self._paused_until, now + self._jittered(OUTAGE_PAUSE))
        return trouble.tries >= PATIENT_TRIES or now - trouble.since >= PATIENT_SECONDS

    def forget(self) -> None:
        """The files of another map, or of another version, start with a clean record."""
        self._troubles.clear()
        self._failed_in_a_row.clear()

    def _jittered(self, delay: float) -> float:
        return delay * self._random.uniform(0.5, 1)  # So that clients do not come back in step.
