"""The ways to draw fog and occluders. They stand apart so that the command line can list them without GL."""

from enum import StrEnum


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
