"""The ways to draw fog and occluders. They stand apart so that the command line can list them without GL."""

from enum import StrEnum
from typing import TypeVar

from fogwalk_format.errors import InvalidValue

Choice = TypeVar("Choice", bound=StrEnum)


class FogStyle(StrEnum):
    """Soft and round, cut from a sheet of corner tiles, or none."""

    SMOOTH = "smooth"
    TILES = "tiles"
    OFF = "off"


class OccluderMode(StrEnum):
    """What happens when an actor is behind an occluder."""

    SOLID = "solid"  # The actor is hidden.
    FADE = "fade"  # The occluder turns translucent.
    GHOST = "ghost"  # The actor is drawn translucent on top.


def choose(kind: type[Choice], name: str) -> Choice:
    try:
        return kind(name)
    except ValueError:
        raise InvalidValue(f"{name!r} is not one of: {', '.join(kind)}") from None
