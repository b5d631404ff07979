"""Turns the game's interest into one ranked list of wants, for this map and the one beyond a portal."""

import math

from fogwalk_format.geometry import Point, Rect
from fogwalk_format.records import Portal

from . import wants
from .files import ManifestFile
from .forecast import Forecast, Motion
from .map_files import MapFiles
from .messages import Interest
from .visit import State, Visit, Want
from .wants import Ranking, Tier

PORTAL_REACH = 500  # px: about two seconds' walk
RECHECK_SECONDS = 10  # between looks at the manifest, while the camera moves
LIVE_SECONDS = 0.25  # between looks at that of a map that is being edited


class Planner:
    def __init__(self, radius: int) -> None:
        self.visit: Visit | None = None
        self.preview: Visit | None = None
        """The far side of the nearest portal."""
        self.interest: Interest | None = None
        self.areas: tuple[Rect, ...] = ()
        """What is wanted whole, wherever the camera is."""
        self.motion = Motion()
        self._radius = radius
        self._came_from: str | None = None

    @property
    def idle_seconds(self) -> float:
        """Between looks at the manifest, while the camera stands still."""
        return LIVE_SECONDS if self.visit and self.visit.files and self.visit.files.manifest.live else math.inf

    def open(self, visit: Visit | None, interest: Interest | None) -> None:
        if self.visit:
            self._came_from = self.visit.map_id
        self.visit, self.interest = visit, interest
        self.preview, self.areas, self.motion = None, (), Motion()

    def plan(self, now: float, lead: float) -> list[Want]:
        """All that should be at hand, most urgent first. A new request takes `lead` seconds to pay off."""
        if (visit := self.visit) is None:
            return []
        if (files := visit.files) is None:
            return wants.opening(visit, self.interest)
        plan, velocity = [], self.motion.velocity(now)
        trusted_for = min(RECHECK_SECONDS if any(velocity) else math.inf, self.idle_seconds)
        if visit.state is State.DOUBTED or now - visit.checked_at > trusted_for:
            plan.append(Want(visit, ManifestFile()))
        for rect in self.areas:
            plan += wants.area(visit, files, rect)
        if self.interest is None:
            return plan + [wants.whole(visit, grid) for grid in files.grids]
        if self.interest.at_spawn:
            self.interest = self.interest.arriving(files.manifest.spawn, files.pyramid.bounds)

        forecast = Forecast(self.interest, files.pyramid.bounds, velocity, lead)
        ranked = Ranking(visit, files, forecast, self._radius).ranked()
        showing = [place for place, each in enumerate(ranked) if each.want.on_screen and each.tier < Tier.FOGGED]
        here, cut = [each.want for each in ranked], showing[-1] + 1
        return plan + here[:cut] + self._beyond_portal(files, self.interest, velocity) + here[cut:]

    def _beyond_portal(self, here: MapFiles, interest: Interest, velocity: Point) -> list[Want]:
        near = [portal for portal in here.manifest.portals if self._is_inviting(portal, interest.focus, velocity)]
        if not near:
            return []
        portal = min(near, key=lambda each: each.rect.distance(interest.focus))
        if self.preview is None or self.preview.map_id != portal.to:
            self.preview = Visit(portal.to)
            self.preview.may_be_cached = True  # There is time to wait for the stamps.
        if (there := self.preview.files) is None:
            return [Want(self.preview, ManifestFile())]
        first_view = interest.arriving(portal.arrive or there.manifest.spawn, there.pyramid.bounds)
        ranked = Ranking(self.preview, there, Forecast(first_view, there.pyramid.bounds), self._radius).ranked()
        checks = [Want(self.preview, ManifestFile())] if self.preview.state is State.DOUBTED else []
        return checks + [each.want._replace(on_screen=False) for each in ranked if each.want.on_screen]

    def _is_inviting(self, portal: Portal, focus: Point, velocity: Point) -> bool:
        """One arrives beside the way back, so that counts only once the player heads for it."""
        distance = portal.rect.distance(focus)
        if distance > PORTAL_REACH or portal.to != self._came_from:
            return distance <= PORTAL_REACH
        step = 1 / (math.hypot(*velocity) or 1)
        return portal.rect.distance((focus[0] + velocity[0] * step, focus[1] + velocity[1] * step)) < distance
