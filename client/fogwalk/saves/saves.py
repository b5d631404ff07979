"""What a map client asks of its saves."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, cast

from fogwalk_format.errors import FogwalkError
from fogwalk_format.records import Manifest

from ..fog import Terrain, Vision
from ..world import World
from .folder import digest, save_name
from .ledger import Ledger
from .progress import Progress, Wipe, write_export
from .snapshots import Restored, Snapshot
from .tracker import Tracker
from .worker import Answer, Job, Worker

SAVE_SECONDS = 3
READ_SECONDS = 3  # Then play starts without the save, which is added when it comes.
WAIT_SECONDS = 20  # for the disk, in the calls that wait for it


class _Request(NamedTuple):
    name: str
    manifest: Manifest
    terrain_tile: int

    def load(self, ledger: Ledger) -> Restored:
        return self.fit(ledger.load(self.name, self.manifest))

    def fit(self, progress: Progress) -> Restored:
        return Restored.of(progress, self.manifest, int(self.terrain_tile))


@dataclass
class _Handover:
    """The open map's progress, on its way to a new version of that map."""

    request: _Request
    reading: int | None
    restored: Restored | None = None
    late: list[Snapshot] = field(default_factory=list)
    """What has been done since the reading was asked for."""

    def caught_up(self) -> Restored | None:
        if not self.late:
            return self.restored
        progress = self.restored.progress if self.restored else Progress()
        for snapshot in self.late:
            progress = snapshot.change().applied_to(progress)
        return self.request.fit(progress)


class Saves:
    """For each map: `request`, `attach` once it `is_ready`, and `detach`. These and `update` never wait.

    For a new version of the open map: `prepare` until it says True, and then `hand_over` and `attach`.
    """

    def __init__(self, folder: Path | None, home: str) -> None:
        self._path = folder and folder.absolute() / digest(home)
        self._worker = Worker(self._path)
        self._worker.submit(Ledger.remove_drafts)
        self._closed = False
        self._request: _Request | None = None
        self._requested_at = 0.0
        self._restored: Restored | None = None
        self._tracker: Tracker | None = None
        self._handover: _Handover | None = None
        self._reading: int | None = None
        self._writing: int | None = None
        self._round: Iterator[Snapshot] | None = None
        """The snapshots that the save under way has still to take, one a frame."""
        self._unsaved_seconds = 0.0
        self._troubles: list[FogwalkError] = []
        self._failure = ""
        """Why writing fails, once that has been reported."""

    @property
    def is_ready(self) -> bool:
        self._take_answers()
        return self._reading is None or time.monotonic() > self._requested_at + READ_SECONDS

    def request(self, map_id: str, manifest: Manifest, terrain_tile: int) -> None:
        """Start reading a map's save."""
        self._read(_Request(save_name(map_id), manifest, terrain_tile))

    def prepare(self, manifest: Manifest) -> bool:
        """Fit the progress to a new version while the old one is played. Returns whether that is done."""
        assert self._request
        if self._handover is None or self._handover.request.manifest is not manifest:
            self._send_all()
            request = self._request._replace(manifest=manifest)
            self._handover = _Handover(request, self._worker.submit(request.load))
        self._take_answers()
        return self._handover.reading is None

    def hand_over(self) -> None:
        """Leave the old version, with the save ready for the new one."""
        handover = self._handover
        assert handover
        self.detach()
        self._request, self._restored = handover.request, handover.caught_up()

    def attach(self, world: World, vision: Vision, terrain: Terrain) -> None:
        """Restore the map that was requested, and follow its changes."""
        assert self._request
        if terrain.tile != self._request.terrain_tile:
            self._read(self._request._replace(terrain_tile=terrain.tile))
        if self._reading and time.monotonic() > self._requested_at + READ_SECONDS:
            self._troubles.append(FogwalkError("the save is slow to read, and will be added when it has been"))
        self._tracker = Tracker(world, vision, terrain)
        self._restore()

    def detach(self) -> None:
        self._send_all()
        if self._tracker and self._writing is None:
            self._writing = self._worker.submit(Ledger.flush)
        self._request = self._reading = self._restored = self._tracker = self._handover = None

    def update(self, dt: float) -> list[FogwalkError]:
        """Save now and then, and give what has gone wrong since the last call."""
        self._take_answers()
        self._unsaved_seconds += dt
        if self._path and self._unsaved_seconds >= SAVE_SECONDS and not (self._round or self._writing):
            self._unsaved_seconds = 0
            self._round = self._tracker.snapshots() if self._tracker else iter(())
        if self._round and (snapshot := next(self._round, None)):
            self._send(snapshot)
        elif self._round:
            self._round, self._writing = None, self._worker.submit(Ledger.flush)
        troubles, self._troubles = self._troubles, []
        return troubles

    def save(self) -> None:
        self._send_all()
        self._call(Ledger.flush)
        self._failure = ""

    def export(self) -> bytes:
        self._send_all()
        return write_export(cast(dict[str, Progress], self._call(Ledger.everything)))

    def forget(self, team: int | None) -> None:
        """Wipe the doors and one team's exploration, or with None every team's."""
        teams = frozenset() if team is None else frozenset([int(team)])
        self._start_over(Wipe(teams, every_team=team is None, doors=True, time=time.time()), {})

    def replace(self, saves: dict[str, Progress]) -> None:
        self._start_over(Wipe(every_team=True, doors=True, terrain=True, time=time.time()), saves)

    def close(self) -> list[FogwalkError]:
        """Save for the last time, and give what has gone wrong."""
        if self._closed:
            return []
        self._closed = True
        self.detach()
        if failure := self._wait_for(Ledger.flush):
            self._troubles.append(FogwalkError(f"the latest progress is lost: {failure}"))
        self._worker.stop(READ_SECONDS)
        troubles, self._troubles = self._troubles, []
        return troubles

    def _read(self, request: _Request) -> None:
        self._request, self._requested_at, self._restored = request, time.monotonic(), None
        self._reading = self._worker.submit(request.load)

    def _restore(self) -> None:
        if self._tracker and self._restored:
            self._send_all()
            self._tracker.restore(self._restored)
            self._restored = None

    def _start_over(self, wipe: Wipe, saves: dict[str, Progress]) -> None:
        self._send_all()
        self._handover = None
        self._worker.submit(lambda ledger: ledger.start_over(wipe, saves))
        if self._tracker:
            self._tracker.wipe(wipe)
        if self._request:
            self._read(self._request)
        self._report_write(self._wait_for(Ledger.flush))

    def _send(self, snapshot: Snapshot) -> None:
        assert self._request
        name = self._request.name
        self._worker.submit(lambda ledger: ledger.note(name, snapshot.change()))
        if self._handover:
            self._handover.late.append(snapshot)

    def _send_all(self) -> None:
        self._round = None
        for snapshot in self._tracker.snapshots() if self._tracker else ():
            self._send(snapshot)

    def _call(self, job: Job) -> object:
        result = self._wait_for(job)
        if isinstance(result, FogwalkError):
            raise FogwalkError(str(result))  # A new one, since this frame would make a cycle with `result`.
        return result

    def _wait_for(self, job: Job) -> object:
        """The job's result, which may be an error."""
        ticket = self._worker.submit(job)
        for answer in self._worker.answers(WAIT_SECONDS):
            if answer.ticket == ticket:
                return answer.result
            self._take(answer)
        return FogwalkError(f"cannot save to {self._path}: the disk has not answered for {WAIT_SECONDS} seconds")

    def _take_answers(self) -> None:
        for answer in self._worker.answers():
            self._take(answer)

    def _take(self, answer: Answer) -> None:
        if answer.ticket == self._writing:
            self._writing = None
            self._report_write(answer.result)
        elif isinstance(answer.result, FogwalkError):
            self._troubles.append(answer.result)
        restored = answer.result if isinstance(answer.result, Restored) else None
        if answer.ticket == self._reading:
            self._reading, self._restored = None, restored
            self._restore()
        elif self._handover and answer.ticket == self._handover.reading:
            self._handover.reading, self._handover.restored = None, restored

    def _report_write(self, result: object) -> None:
        """A failure is told once, however often the write is tried again."""
        if isinstance(result, FogwalkError) and str(result) != self._failure:
            self._troubles.append(result)
        self._failure = str(result or "")
