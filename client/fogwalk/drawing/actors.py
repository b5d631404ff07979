"""The game's own sprites."""

from collections.abc import Callable
from dataclasses import dataclass

from fogwalk_format.errors import expect
from fogwalk_format.geometry import Point, Rect


@dataclass(frozen=True)
class Actor:
    """One of the game's own sprites, for one frame."""

    body: Rect
    """What it covers, in map pixels. It stands on the middle of the bottom edge."""
    draw: Callable[[float], None]
    """Draws it at an opacity from 0 to 1. It may be called more than once in a frame."""
    fades: bool = True
    """Whether an occluder that hides it turns translucent, in the mode "fade"."""

    def __post_init__(self) -> None:
        expect("an actor's body", self.body, Rect)

    @classmethod
    def at(
        cls, feet: Point, size: tuple[float, float], draw: Callable[[float], None], *, fades: bool = True
    ) -> "Actor":
        """One of this width and height, standing on a point."""
        return cls(Rect(feet[0] - size[0] / 2, feet[1] - size[1], *size), draw, fades)

    @property
    def feet(self) -> Point:
        return self.body.centre[0], self.body.bottom
