"""What to ask for next. It is given wishes, results and the time, and touches no socket or clock.

Each file is in one state. A file that is loading or loaded is never asked for again, and one that
failed waits longer each time. Minor files get a third of the slots at most, so that they can all
hang without holding up the ground.
"""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

FIRST_DELAY = 0.15  # seconds; doubles with each failure
MAX_DELAY = 4
MAX_LASTING_DELAY = 60
PATIENT_TRIES = 5
PATIENT_SECONDS = 15


class State(Enum):
    ABSENT = "absent"
    QUEUED = "queued"
    LOADING = "loading"
    WAITING = "waiting to retry"
    LOADED = "loaded"


class Wish(NamedTuple):
    path: str
    minor: bool = False


@dataclass
class _Trouble:
    since: float
    tries: int = 0
    retry_at: float = 0


class Scheduler:
    def __init__(self, bound: int, seed: int | None = None) -> None:
        self._bound = bound
        self._random = random.Random(seed)
        self._wishes: dict[str, Wish] = {}
        self._loading: dict[str, tuple[Wish, float]] = {}
        self._loaded: set[str] = set()
        self._troubles: dict[str, _Trouble] = {}

    @property
    def in_flight(self) -> int:
        return len(self._loading)

    def state(self, path: str) -> State:
        if path in self._loaded:
            return State.LOADED
        if path in self._loading:
            return State.LOADING
        if path not in self._wishes:
            return State.ABSENT
        return State.WAITING if path in self._troubles else State.QUEUED

    def wish(self, wishes: Iterable[Wish]) -> None:
        """Replace the queue, most urgent first."""
        self._wishes = {wish.path: wish for wish in wishes}

    def start(self, now: float) -> list[str]:
        """The files to ask for now."""
        started = []
        for path, wish in self._wishes.items():
            if self.in_flight == self._bound:
                break
            due = self.state(path) is State.QUEUED or (
                self.state(path) is State.WAITING and self._troubles[path].retry_at <= now
            )
            if due and not (wish.minor and self._minors_are_full()):
                self._loading[path] = wish, now
                started.append(path)
        return started

    def next_retry(self, now: float) -> float | None:
        """When `start` should be called again, if nothing else happens first."""
        times = (trouble.retry_at for path, trouble in self._troubles.items() if path in self._wishes)
        return min((time for time in times if time > now), default=None)

    def succeeded(self, path: str) -> None:
        del self._loading[path]
        self._troubles.pop(path, None)
        self._loaded.add(path)

    def failed(self, path: str, now: float, *, missing: bool = False, damaged: bool = False) -> bool:
        """Plan a retry, and return whether the trouble has lasted long enough to tell the player."""
        _, started = self._loading.pop(path)
        trouble = self._troubles.setdefault(path, _Trouble(started))
        trouble.tries += PATIENT_TRIES if missing else 1
        longest = MAX_LASTING_DELAY if missing or damaged else MAX_DELAY
        delay = min(FIRST_DELAY * 2 ** min(trouble.tries - 1, 16), longest)
        trouble.retry_at = now + delay * self._random.uniform(
            0.5, 1
        )  # So that clients do not return in step.
        return trouble.tries >= PATIENT_TRIES or now - trouble.since >= PATIENT_SECONDS

    def forget(self, path: str) -> None:
        """Note that a loaded file was dropped, so that it can be asked for again."""
        self._loaded.remove(path)

    def _minors_are_full(self) -> bool:
        return sum(wish.minor for wish, _ in self._loading.values()) >= max(self._bound // 3, 1)
