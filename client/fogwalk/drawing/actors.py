"""The game's own sprites."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fogwalk_format.errors import InvalidValue, expect
from fogwalk_format.geometry import Point, Rect, as_point

if TYPE_CHECKING:
    from pygame import Surface


@dataclass(frozen=True)
class Actor:
    """One of the game's own sprites, for one frame."""

    body: Rect
    """What it covers, in map pixels. It stands on the middle of the bottom edge."""
    draw: Callable[[float], None]
    """Draws it at an opacity from 0 to 1. It may be called more than once in a frame."""
    fades: bool = True
    """Whether an occluder that hides it turns translucent, in the mode "fade"."""
    surface: "Surface | None" = None
    """In pygame, what is stretched over the body in place of calling `draw`."""

    def __post_init__(self) -> None:
        expect("an actor's body", self.body, Rect)
        if not callable(self.draw):
            raise InvalidValue(f"an actor's draw must be a function, not {self.draw!r}. For a Surface, use Actor.of")

    @classmethod
    def at(
        cls, feet: Point, size: tuple[float, float], draw: Callable[[float], None], *, fades: bool = True
    ) -> "Actor":
        """One of this width and height, standing on a point."""
        return cls(_body(feet, size), draw, fades)

    @classmethod
    def of(
        cls, surface: "Surface", feet: Point, size: tuple[float, float] | None = None, *, fades: bool = True
    ) -> "Actor":
        """A pygame Surface, standing on a point. It covers as many map pixels as it has, unless given a size."""
        import pygame

        expect("an actor's surface", surface, pygame.Surface)
        return cls(_body(feet, surface.size if size is None else size), lambda opacity: None, fades, surface)

    @property
    def feet(self) -> Point:
        return self.body.centre[0], self.body.bottom


def _body(feet: Point, size: tuple[float, float]) -> Rect:
    try:
        return Rect(feet[0] - size[0] / 2, feet[1] - size[1], *size)
    except (TypeError, IndexError):  # Only then are they checked, since a game makes thousands of actors a frame.
        return _body(as_point(feet, "an actor's feet"), as_point(size, "an actor's size"))
