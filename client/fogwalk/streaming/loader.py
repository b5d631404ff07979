"""The loader: keeps one visit supplied, and tells the game of all that comes of it."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from types import MappingProxyType

from fogwalk_format.errors import Damaged, FogwalkError, Refused, Unavailable
from fogwalk_format.geometry import Rect

from .disk import DiskCache
from .downloads import Heard
from .files import ChunkFile, Decoded, Guess, ManifestFile, RegionFile, StampedFile, TableFile
from .hosts import FolderHost, Host, unreachable
from .manifests import Manifests
from .map_files import MapFiles
from .messages import Interest, Message, Opened, Previewed, Published, Status
from .planner import Planner
from .pool import Alarm, Job, Pool, now
from .scheduler import Scheduler
from .settings import Streaming
from .stats import Stats, Tally
from .supply import Supply
from .troubles import DeadEnds, Troubles
from .visit import Visit, Want

PLAN_SECONDS = 0.1  # between plans while the camera moves; a jump brings one at once
WANTS_A_SECOND = 10_000  # Long plans are made less often, so that planning never crowds out loading.
LEAD = 2  # round trips from a request until its file is whole
DOUBT_SECONDS = 2  # between looks at the manifest, while a file keeps failing

Fetched = str | Published | int
"""A table's first map, a manifest, or how many bytes of any other file are at hand."""


class Loader:
    """Call its methods on the thread of the event loop. It calls `send` there too."""

    def __init__(
        self, host: Host, settings: Streaming, send: Callable[[Message], None], seed: int | None = None
    ) -> None:
        self._host, self._send = host, send
        disk = None
        if settings.cache_dir is not None and not isinstance(host, FolderHost):
            disk = DiskCache(Path(settings.cache_dir), settings.disk_budget)
        self._planner = Planner(settings.radius)
        self._scheduler = Scheduler(settings.max_requests, seed)
        self._pool = Pool(self._scheduler, self)
        self._manifests = Manifests(host, disk, settings.home or str(host))
        self._supply = Supply(host, disk, settings.ram_budget, send, self._decoded)
        self.decoder, self.memory = self._supply.decoder, self._supply.memory
        self.tally, self._troubles = Tally(0), Troubles()
        self._dead_ends = DeadEnds()
        self._visit_number = 0
        self._visited: set[str] = set()
        self._missing: frozenset[str] = frozenset()
        self._replan = Alarm(self._plan)
        self._rested_at = -math.inf

    @property
    def stats(self) -> Stats:
        return self.tally.stats(now(), self._scheduler.in_flight, self._scheduler.meter.rate)

    def open(self, number: int, map_id: str | None, interest: Interest | None) -> None:
        """Change map, and cancel all that is queued or in flight for the old one. Messages will bear the number."""
        preview = self._planner.preview
        visit = preview if preview and preview.map_id == map_id else Visit(map_id)
        self._note_if_cached(visit)
        self._visit_number, self.tally, self._troubles = number, Tally(now()), Troubles()
        self._planner.open(visit, interest)
        self._scheduler.retries.forget()
        self._pool.cancel(lambda want: want.visit is not visit)
        if visit.files:
            self._send(Opened(number, visit.files.published))
        self._plan()

    def look(self, interest: Interest) -> None:
        before, self._planner.interest = self._planner.interest, interest
        jumped = self._planner.motion.note(now(), interest)
        if jumped or before is None or (before.lit is None) != (interest.lit is None):
            self._plan()
        else:
            self._replan.set_by(self._rested_at + PLAN_SECONDS)

    def refresh(self) -> None:
        """Ask for the manifest now, and once more if an answer is already on its way."""
        for visit in filter(None, (self._planner.visit, self._planner.preview)):
            visit.outdated_at = now()
            visit.doubt()
        self._plan()

    def hold(self, areas: tuple[Rect, ...]) -> None:
        """Load these parts of the painting first, and keep them, wherever the camera is."""
        self._planner.areas = areas
        self._replan.set_by(now())

    def hurry(self, addresses: Iterable[str]) -> None:
        """Try these failing files again within a few seconds."""
        for address in addresses:
            self._scheduler.retries.hurry(address)
        self._pool.pump()

    async def close(self) -> None:
        self._planner.open(None, None)
        self._plan()
        await self._pool.close()
        await self.decoder.close()
        self._replan.set(math.inf)

    # Planning

    def _plan(self) -> None:
        wants = self._planner.plan(now(), lead=LEAD * self._scheduler.meter.latency)
        unmet = self._supply.want(wants)
        self._pool.wants = {want.address: want for want in reversed(unmet)}  # The most urgent for each file.
        self._scheduler.wish(self._supply.wishes(unmet, failing=self._scheduler.retries.keys))
        self._missing = frozenset(self._pool.wants)
        self._supply.trim(self._missing.union(self._scheduler.transfers))
        self._scheduler.retries.keep(self._missing)
        self._count_view()
        self._rested_at = now() + len(wants) / WANTS_A_SECOND
        is_moving = any(self._planner.motion.velocity(now()))
        pause = PLAN_SECONDS if is_moving else self._planner.idle_seconds
        self._replan.set(max(now() + pause, self._rested_at))
        self._pool.pump()
        self._report()

    def _count_view(self) -> None:
        visit, interest = self._planner.visit, self._planner.interest
        if not (visit and visit.files and interest):
            return
        files, shares, hazes = visit.files, {}, {}
        for chunk in files.pyramid.shown(interest.view, interest.scale):
            address, file = files.address(files.pyramid.path(chunk)), files.chunk(chunk)
            shares[address] = files.pyramid.rect(chunk).clipped(interest.view).area / interest.view.area
            hazes[address] = file.haze_at(files.stage(file)) if file else 1
        self.tally.viewed(now(), shares, hazes)

    # Fetching, for the pool

    async def fetch(self, want: Want, stop: int, heard: Heard) -> Fetched:
        if isinstance(want.file, TableFile):
            return await self._manifests.first_map(heard)
        if isinstance(want.file, ManifestFile):
            return await self._manifests.fetch(want.visit.map_id, heard)
        return await self._supply.fetch(want, stop, heard)

    def stalled(self, job: Job) -> None:
        self._failed(job.want, unreachable(self._host, "timed out"), job.transfer.started)

    def finished(self, job: Job) -> None:
        want, transfer = job.want, job.transfer
        error = None if job.task.cancelled() else job.task.exception()
        if transfer.received:
            chunk = want.address if isinstance(want.file, ChunkFile) else None
            self.tally.received(transfer.received, damaged=isinstance(error, Damaged), chunk=chunk)
        if job.is_abandoned:
            self._replan.set_by(self._rested_at)
        elif isinstance(error, FogwalkError):
            self._failed(want, error, transfer.started)
        elif error:
            self._failed(want, FogwalkError(f"map/{want.address}: {error!r}"), transfer.started)
        else:
            self._fetched(want, job.task.result(), transfer.wish.stop, transfer.started)
        self._report()

    def _fetched(self, want: Want, result: Fetched, stop: int, started: float) -> None:
        if not isinstance(result, int):
            self._dead_ends.succeeded(want)
            if self._scheduler.retries.tries(want.address):
                self._succeeded(want)
            self._learnt(want.visit, result, is_current=started >= want.visit.outdated_at)
        elif isinstance(want.file, Guess):
            self._guessed(want)
        else:
            self._scheduler.reached(want.address, result)
            if result < stop:  # The cache had less than that.
                self._reconsider(want)

    def _guessed(self, want: Want) -> None:
        want.visit.guessed.add(want.file.path)
        self._reconsider(want)

    def _reconsider(self, want: Want) -> None:
        """Ask for no more of a file until the next plan, which comes soon."""
        self._scheduler.reached(want.address, math.inf)
        self._replan.set_by(self._rested_at)

    # Manifests

    def _learnt(self, visit: Visit, found: str | Published, *, is_current: bool = True) -> None:
        """Take in a table's first map, or a manifest."""
        if isinstance(found, str):
            visit.found(found)
            self._note_if_cached(visit)
        else:
            visit.checked(now())
            if visit.files is None or visit.files.manifest != found.manifest:
                self._enter(visit, found)
            if not is_current:
                visit.doubt()
        self._plan()

    def _enter(self, visit: Visit, published: Published) -> None:
        if visit.files:  # It has been published anew.
            visit.may_be_cached = True
            self._scheduler.retries.forget()
            self._pool.cancel(lambda want: want.visit is visit)
            if visit is self._planner.visit:
                self._troubles = Troubles()
        visit.files = MapFiles(published, self.memory.files)
        self._visited.add(visit.map_id)
        if visit is self._planner.visit:
            self._send(Opened(self._visit_number, published))
        elif visit is self._planner.preview:
            self._send(Previewed(self._visit_number, published))

    # Failures and successes

    def _failed(self, want: Want, error: FogwalkError, started: float) -> None:
        visit, file, retries = want.visit, want.file, self._scheduler.retries
        if isinstance(file, Guess):
            self._guessed(want)
            return
        is_listed = isinstance(file, StampedFile)
        is_first = not retries.tries(want.address)
        if is_listed and not isinstance(error, Unavailable) and (is_first or now() > visit.checked_at + DOUBT_SECONDS):
            visit.doubt()
        is_lasting = retries.failed(want.address, error, started, now(), is_listed=is_listed)
        if visit.files is None and not isinstance(error, Refused) and (remembered := self._recall(want)):
            self._learnt(visit, remembered, is_current=False)  # With the host down, what was seen before still plays.
        elif is_lasting and (is_listed or visit.files is None):
            self._give_notice(want, error.with_traceback(None))
        self._replan.set_by(self._rested_at)

    def _give_notice(self, want: Want, error: FogwalkError) -> None:
        visit = want.visit
        if isinstance(error, Damaged):
            error = Damaged(f"map/{want.address} at {self._host} is broken: {error}")
        vital = visit.files is None or want.file in visit.files.grids
        if vital and not isinstance(error, Unavailable):
            self._dead_ends.failed(want, error)
        if visit is self._planner.visit:
            self._troubles.failed(want.address, error, vital=vital)

    def _recall(self, want: Want) -> str | Published | None:
        if isinstance(want.file, TableFile):
            return self._manifests.recall_first_map()
        return self._manifests.recall(want.visit.map_id)

    def _succeeded(self, want: Want) -> None:
        self._scheduler.retries.succeeded(want.address)
        self._troubles.succeeded(want.address, self._missing)

    def _decoded(self, want: Want, result: Decoded | FogwalkError) -> None:
        file = want.file
        if isinstance(result, FogwalkError):
            self._failed(want, result, now())
            return
        self._succeeded(want)
        self._dead_ends.succeeded(want)
        if isinstance(file, ChunkFile):
            self.tally.sharpened(now(), want.address, file.haze_at(result.stage))
        elif isinstance(file, RegionFile):
            self._replan.set_by(self._rested_at)
        self._pool.pump()
        self._report()

    def _report(self) -> None:
        visit, scheduler = self._planner.visit, self._scheduler
        if visit and visit.files and visit.files.overview is not None:
            self.tally.pictured(now())
        status = Status(
            self._visit_number,
            self.stats,
            wanted=self._missing,
            loading=frozenset(scheduler.transfers),
            retrying=scheduler.retries.keys,
            failing=MappingProxyType(self._troubles.failing.copy()),
            troubles=self._troubles.ongoing,
            dead_ends=MappingProxyType(self._dead_ends.errors.copy()),
        )
        self._send(status)

    def _note_if_cached(self, visit: Visit) -> None:
        visit.may_be_cached = visit.map_id in self._visited or self._manifests.has_seen(visit.map_id)
