"""Which failures the player is told of."""

from collections.abc import Container

from fogwalk_format.errors import FogwalkError
from fogwalk_format.records import Manifest

from .messages import Trouble
from .visit import Want


class Troubles:
    """Files that keep failing in the same way are one trouble, which lasts until none of them fails."""

    def __init__(self) -> None:
        self.failing: dict[str, FogwalkError] = {}
        self._troubles: dict[type, Trouble] = {}

    @property
    def ongoing(self) -> tuple[Trouble, ...]:
        return tuple(self._troubles.values())

    def failed(self, address: str, error: FogwalkError, *, vital: bool) -> None:
        self.failing[address] = error
        known = self._troubles.get(type(error))
        if known is None or (vital and not known.vital):
            self._troubles[type(error)] = Trouble(error, vital)

    def succeeded(self, address: str, wanted: Container[str]) -> None:
        """With the host seen to work, a file that is no longer wanted keeps no trouble alive."""
        self.failing = {each: error for each, error in self.failing.items() if each != address and each in wanted}
        kinds = set(map(type, self.failing.values()))
        self._troubles = {kind: trouble for kind, trouble in self._troubles.items() if kind in kinds}


class DeadEnds:
    """The maps that cannot be played, until the file at fault arrives or they are published anew."""

    def __init__(self) -> None:
        self.errors: dict[str, FogwalkError] = {}
        self._causes: dict[str, tuple[str, Manifest | None]] = {}

    def failed(self, want: Want, error: FogwalkError) -> None:
        visit = want.visit
        self.errors[visit.map_id] = error
        self._causes[visit.map_id] = want.address, visit.files.manifest if visit.files else None

    def succeeded(self, want: Want) -> None:
        visit = want.visit
        if cause := self._causes.get(visit.map_id):
            address, manifest = cause
            if address == want.address or (visit.files and visit.files.manifest != manifest):
                del self.errors[visit.map_id], self._causes[visit.map_id]
