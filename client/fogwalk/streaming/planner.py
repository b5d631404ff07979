"""Turns where the player is into one ranked list of requests, for this map and the one beyond a portal."""

import math

from fogwalk_format.geometry import Point
from fogwalk_format.layout import MANIFEST
from fogwalk_format.records import Portal

from . import wants
from .edition import Edition
from .forecast import Forecast, Motion, Outlook
from .visit import Request, Visit

PORTAL_REACH = 500  # px: about two seconds' walk
RECHECK_SECONDS = 10  # between looks at the manifest, while the player moves


class Planner:
    def __init__(self, radius: int) -> None:
        self.visit: Visit | None = None
        self.preview: Visit | None = None
        """The far side of the nearest portal."""
        self.outlook: Outlook | None = None
        self.motion = Motion()
        self.known: set[str | None] = set()
        """The maps whose files may already be in a cache."""
        self._radius = radius
        self._came_from: str | None = None

    def open(self, visit: Visit | None) -> None:
        if self.visit:
            self._came_from = self.visit.map_id
        self.visit, self.preview, self.outlook, self.motion = visit, None, None, Motion()

    def plan(self, now: float, lead: float) -> list[Request]:
        """All that should be at hand, most urgent first. A new request takes `lead` seconds to pay off."""
        if (visit := self.visit) is None:
            return []
        if (edition := visit.edition) is None:
            return list(wants.opening_requests(visit, self.outlook, first_time=visit.map_id not in self.known))
        requests, velocity = wants.foundations(visit, edition), self.motion.velocity(now)
        if visit.in_doubt or (any(velocity) and now - visit.checked_at > RECHECK_SECONDS):
            requests.append(Request(visit, MANIFEST, wants.SMALL_FILE // 4))
        if self.outlook:
            ranked = self._pictures(visit, edition, Forecast(self.outlook, edition.pyramid.bounds, velocity, lead))
            shown = max(
                (place + 1 for place, each in enumerate(ranked) if each.request.on_screen and not each.fogged),
                default=0,
            )
            pictures = [each.request for each in ranked]
            requests += pictures[:shown] + self._beyond_portal(edition, self.outlook, velocity) + pictures[shown:]
        return requests

    def _pictures(self, visit: Visit, edition: Edition, forecast: Forecast) -> list[wants.Ranked]:
        return wants.pictures(visit, edition, forecast, self._radius, first_time=visit.map_id not in self.known)

    def _beyond_portal(self, here: Edition, outlook: Outlook, velocity: Point) -> list[Request]:
        near = [portal for portal in here.manifest.portals if self._is_inviting(portal, outlook.focus, velocity)]
        if not near:
            return []
        portal = min(near, key=lambda each: each.rect.distance(outlook.focus))
        if self.preview is None or self.preview.map_id != portal.to:
            self.preview = Visit(portal.to)
        if (there := self.preview.edition) is None:
            return list(wants.opening_requests(self.preview, None, first_time=False))
        arrival, bounds = portal.arrive or there.manifest.spawn, there.pyramid.bounds
        first_view = Outlook(arrival, outlook.view.centred_on(arrival).slid_into(bounds), outlook.scale)
        ranked = self._pictures(self.preview, there, Forecast(first_view, bounds))
        requests = wants.foundations(self.preview, there) + [each.request for each in ranked]
        return [request._replace(on_screen=False) for request in requests if request.on_screen]

    def _is_inviting(self, portal: Portal, focus: Point, velocity: Point) -> bool:
        """One arrives beside the way back, so that counts only once the player heads for it."""
        distance = portal.rect.distance(focus)
        if distance > PORTAL_REACH or portal.to != self._came_from:
            return distance <= PORTAL_REACH
        step = 1 / (math.hypot(*velocity) or 1)
        return portal.rect.distance((focus[0] + velocity[0] * step, focus[1] + velocity[1] * step)) < distance
