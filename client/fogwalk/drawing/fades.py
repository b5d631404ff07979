"""Better pictures fade in over worse ones, so that nothing pops."""

import math

from fogwalk_format.pictures import Pixels

from .gpu import Texture

FADE_SECONDS = 0.15


def faded_in(opacity: float, dt: float) -> float:
    """The opacity `dt` seconds on. It rises fast and ends gently.

    >>> faded_in(0, FADE_SECONDS / 2), faded_in(0.75, FADE_SECONDS)
    (0.75, 1)
    """
    return 1 - max(math.sqrt(1 - opacity) - dt / FADE_SECONDS, 0) ** 2


class Fading:
    """A texture, and for a moment the one that it replaces."""

    def __init__(self, pixels: Pixels | None) -> None:
        self._texture = None if pixels is None else Texture.of(pixels)
        self._old: Texture | None = None
        self._opacity = 1.0

    @property
    def nbytes(self) -> int:
        return self._texture.nbytes if self._texture else 0

    @property
    def is_fading(self) -> bool:
        return self._opacity < 1

    def change_to(self, pixels: Pixels, *, at_once: bool) -> None:
        self._drop_old()
        self._old, self._texture = self._texture, Texture.of(pixels)
        self._opacity = 1 if at_once else 0

    def update(self, dt: float) -> None:
        self._opacity = faded_in(self._opacity, dt)
        if not self.is_fading:
            self._drop_old()

    def layers(self) -> list[tuple[Texture, float]]:
        """What to draw, with its opacity. The old one lingers, or the ground would show through both."""
        layers = [(self._old, 1 - self._opacity**4), (self._texture, self._opacity)]
        return [(texture, opacity) for texture, opacity in layers if texture]

    def delete(self) -> None:
        self._drop_old()
        if self._texture:
            self._texture.delete()

    def _drop_old(self) -> None:
        if self._old:
            self._old.delete()
            self._old = None
