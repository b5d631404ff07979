"""Progress on a map, and the ways in which it changes. All are immutable. docs/formats.md describes the files."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from fogwalk_format.errors import Damaged, expect
from fogwalk_format.geometry import Size
from fogwalk_format.records import Door, Manifest, Name, Record, Text, parse

from .doors import latest
from .layers import Stack, stacked

VERSION = 2

Key = TypeVar("Key", int, str)


def any_painting_of(size: Size) -> str:
    """What stands for the painting in a save that names none."""
    return "{}x{}".format(*size)


class Progress(Record, frozen=True):
    """What has been done on one map: all of it, or only the latest."""

    explored: dict[int, Stack] = msgspec.field(default_factory=dict)
    doors: tuple[Door, ...] = ()
    """Those that have been worked, as they were left, from the earliest."""
    terrain: dict[str, Stack] = msgspec.field(default_factory=dict)
    time: float = 0
    """Of the last change, or 0 if there has been none."""
    painting: Text = ""
    borrowed: bool = False
    """It came from another address along with another map's, and has yet to be compared with the map here."""

    def then(self, later: "Progress") -> "Progress":
        return Progress(
            _joined(self.explored, later.explored),
            latest(self.doors + later.doors),
            _joined(self.terrain, later.terrain),
            max(self.time, later.time),
            later.painting or self.painting,
            later.borrowed if later.painting else self.borrowed,
        )

    def is_for(self, manifest: Manifest) -> bool:
        return not self.borrowed or self.painting in (manifest.painting, any_painting_of(manifest.size))

    def check(self) -> None:
        """Raise Damaged if a grid cannot be read."""
        for stack in (*self.explored.values(), *self.terrain.values()):
            for layer in stack:
                layer.bits(layer.shape)


class Wipe(Record, frozen=True):
    """What is to start over."""

    teams: frozenset[int] = frozenset()
    every_team: bool = False
    doors: bool = False
    terrain: bool = False
    time: float = 0

    def __or__(self, other: "Wipe") -> "Wipe":
        return Wipe(
            self.teams | other.teams,
            self.every_team or other.every_team,
            self.doors or other.doors,
            self.terrain or other.terrain,
            max(self.time, other.time),
        )

    def takes(self, team: int) -> bool:
        return self.every_team or team in self.teams

    def applied_to(self, progress: Progress) -> Progress:
        return replace(
            progress,
            explored={team: stack for team, stack in progress.explored.items() if not self.takes(team)},
            doors=() if self.doors else progress.doors,
            terrain={} if self.terrain else progress.terrain,
            time=max(self.time, progress.time),
        )


class Change(NamedTuple):
    """A wipe, and what was done after it. Only changes are written, so clients do not undo each other's."""

    wipe: Wipe = Wipe()
    gain: Progress = Progress()

    def applied_to(self, progress: Progress) -> Progress:
        return self.wipe.applied_to(progress).then(self.gain)

    def then(self, later: "Change") -> "Change":
        return Change(self.wipe | later.wipe, later.applied_to(self.gain))


class Export(Record, frozen=True):
    format: int
    saves: dict[Name, Progress]


def write_export(saves: dict[str, Progress]) -> bytes:
    return msgspec.json.encode(Export(VERSION, saves))


def read_export(data: bytes) -> dict[str, Progress]:
    """Raises Damaged unless all of it can be used."""
    expect("exported progress", data, bytes, bytearray, memoryview)
    try:
        saves = parse(bytes(data), Export, VERSION).saves
        for progress in saves.values():
            progress.check()
    except Damaged as error:
        raise Damaged(f"these bytes are not what export_progress gives: {error}") from None
    return saves


def _joined(earlier: Mapping[Key, Stack], later: Mapping[Key, Stack]) -> dict[Key, Stack]:
    stacks = dict(earlier)
    for key, layers in later.items():
        for layer in layers:
            stacks[key] = stacked(stacks.get(key, ()), layer)
    return stacks
