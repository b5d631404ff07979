"""The link's rate and latency, as measured from the responses themselves."""

import math
from collections import deque

MEMORY_BYTES = 60_000  # The rate follows about this much recent traffic.
LONGEST_GAP = 0.25  # seconds; a longer silence is a stall, and says nothing of the rate

# Until something arrives, assume a middling mobile link, though not firmly.
ASSUMED_RATE = 200_000  # bytes a second
ASSUMED_BYTES = 3000
ASSUMED_LATENCY = 0.3  # seconds


class Meter:
    def __init__(self) -> None:
        self._bytes, self._seconds = float(ASSUMED_BYTES), ASSUMED_BYTES / ASSUMED_RATE
        self._waits: deque[float] = deque(maxlen=8)
        self._last_piece = -math.inf

    @property
    def rate(self) -> float:
        """Bytes a second, while any response is under way."""
        return self._bytes / max(self._seconds, 1e-6)

    @property
    def latency(self) -> float:
        """Seconds from a request to its headers. The least is taken, since queues and handshakes only add."""
        return min(self._waits, default=ASSUMED_LATENCY)

    @property
    def longest_wait(self) -> float:
        return max(self._waits, default=ASSUMED_LATENCY)

    def answered(self, wait: float) -> None:
        self._waits.append(wait)

    def received(self, size: int, now: float, answered_at: float) -> None:
        busy = min(now - max(self._last_piece, answered_at), LONGEST_GAP)
        kept = math.exp(-size / MEMORY_BYTES)
        self._bytes, self._seconds = self._bytes * kept + size, self._seconds * kept + busy
        self._last_piece = now
