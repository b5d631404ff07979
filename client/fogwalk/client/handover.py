"""When a new version of the open map may take the place of the old one."""

import math
import time

from ..streaming.feed import Feed
from ..streaming.map_files import MapFiles
from ..world import Camera

WAIT_SECONDS = 2  # for which a new version that can be played waits for its pictures


class Handover:
    def __init__(self) -> None:
        self._deadline = math.inf

    def is_due(self, feed: Feed, latest: MapFiles, camera: Camera) -> bool:
        """On a slow link the changed chunks are not waited for, but only the lists that say which they are."""
        if not latest.is_playable:
            return False
        lacking = feed.awaited(latest, latest.lacking(camera.view, camera.scale))
        self._deadline = min(self._deadline, time.monotonic() + WAIT_SECONDS)
        if time.monotonic() < self._deadline:
            return not lacking and latest.has(latest.minimap)
        shown = latest.pyramid.shown(camera.view, camera.scale)
        return not any(latest.listing(chunk).path in lacking for chunk in shown)
