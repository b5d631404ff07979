"""The game's window, whichever library made it."""

import sys
from typing import TYPE_CHECKING, Protocol, TypeAlias, runtime_checkable

from fogwalk_format.errors import InvalidValue
from fogwalk_format.geometry import Size

if TYPE_CHECKING:
    import pygame


@runtime_checkable
class PygletWindow(Protocol):
    def get_size(self) -> Size: ...
    def get_framebuffer_size(self) -> Size: ...


GameWindow: TypeAlias = "PygletWindow | pygame.Surface | pygame.Window"


class Host(Protocol):
    y_down: bool
    """Whether its points count from the top left, and not from the bottom left."""

    def sizes(self) -> tuple[Size, Size]:
        """In window units, and in pixels."""

    def has_context(self) -> bool: ...


class PygletHost:
    y_down = False

    def __init__(self, window: PygletWindow) -> None:
        self._window = window

    def sizes(self) -> tuple[Size, Size]:
        return self._window.get_size(), self._window.get_framebuffer_size()

    def has_context(self) -> bool:
        return True


def host_of(window: GameWindow) -> Host:
    if isinstance(window, PygletWindow):
        return PygletHost(window)
    if "pygame" in sys.modules:
        from .pygame_host import PygameHost

        return PygameHost(window)
    raise InvalidValue(f"the window must be one of pyglet, Arcade or pygame, not {window!r}")
